//go:build netns

package netns

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// An account is who a host's commands run as, where, and with what environment.
type account struct {
	uid, gid int
	dir      string
	env      []string
}

// A host is a container or a machine. Its root is read-only and holds only
// programs, so a node can write nowhere but where a volume is mounted.
type host struct {
	namespace
	account
	name, address, root string
}

func (n *network) newHost(name string, as account) *host {
	t := n.t
	h := &host{namespace: newNamespace(t), account: as, name: name, root: newDir(t, 0, 0, 0o755)}
	h.address = n.plug(h.namespace, "eth0")
	n.name(name, h.address)

	h.admin("mount", "--bind", "--read-only", h.root, h.root)
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64"} {
		if _, err := os.Stat(dir); err == nil {
			h.mount(dir, dir, true)
		}
	}
	h.mount(programs, "/usr/local/bin", true)
	h.mount("/dev/null", "/dev/null", false)
	h.mount(n.hostsFile, "/etc/hosts", true)
	h.admin("mount", "--types", "proc", "proc", h.makeDir("/proc"))
	return h
}

func (h *host) makeDir(path string) string {
	path = filepath.Join(h.root, path)
	must(h.t, os.MkdirAll(path, 0o755))
	return path
}

// mount puts a file or a directory of the machine at a path of the host.
func (h *host) mount(source, target string, readOnly bool) {
	h.t.Helper()
	info, err := os.Stat(source)
	must(h.t, err)
	at := filepath.Join(h.root, target)
	if info.IsDir() {
		h.makeDir(target)
	} else {
		h.makeDir(filepath.Dir(target))
		must(h.t, os.WriteFile(at, nil, 0o644))
	}
	options := "bind,rw"
	if readOnly {
		options = "bind,ro"
	}
	h.admin("mount", "--options", options, source, at)
}

func (h *host) command(ctx context.Context, args ...string) *exec.Cmd {
	if h.uid == 0 {
		h.t.Fatalf("%s would run as root", h.name)
	}
	return h.enter(ctx, slices.Concat(
		[]string{"chroot", h.root},
		[]string{"setpriv", "--reuid", strconv.Itoa(h.uid), "--regid", strconv.Itoa(h.gid), "--clear-groups"},
		[]string{"--bounding-set", "-all", "--no-new-privs", "--pdeathsig", "KILL"},
		[]string{"env", "--ignore-environment", "--chdir", h.dir, "PATH=/usr/local/bin:/usr/bin:/bin"},
		h.env, args,
	)...)
}

// try runs a command to its end, and returns its standard output.
func (h *host) try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := h.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %q: %w\n%s", h.name, args, err, &stderr)
	}
	return string(out), err
}

func (h *host) run(args ...string) string {
	h.t.Helper()
	out, err := h.try(args...)
	must(h.t, err)
	return out
}

// await runs a command until it succeeds.
func (h *host) await(args ...string) {
	h.t.Helper()
	eventually(h.t, func() error {
		_, err := h.try(args...)
		return err
	})
}

func newDir(t *testing.T, uid, gid int, mode fs.FileMode) string {
	dir := t.TempDir()
	must(t, os.Chown(dir, uid, gid))
	must(t, os.Chmod(dir, mode))
	return dir
}

// newSecretDir returns a directory that holds one file.
func newSecretDir(t *testing.T, name, secret string, uid, gid int, mode fs.FileMode) string {
	dir := newDir(t, 0, 0, 0o755)
	file := filepath.Join(dir, name)
	must(t, os.WriteFile(file, []byte(secret+"\n"), 0))
	must(t, os.Chown(file, uid, gid))
	must(t, os.Chmod(file, mode))
	return dir
}
