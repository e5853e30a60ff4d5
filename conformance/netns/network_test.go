//go:build netns

package netns

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A namespace is a private network stack and mount table. It has no name, and
// lasts as long as the process that holds it, so even a test that is killed leaves
// none behind.
type namespace struct {
	t   *testing.T
	pid string
}

func newNamespace(t *testing.T) namespace {
	holder := exec.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	input, err := holder.StdinPipe()
	must(t, err)
	must(t, holder.Start())
	t.Cleanup(func() {
		input.Close()
		_ = holder.Wait()
	})
	return namespace{t, strconv.Itoa(holder.Process.Pid)}
}

func (ns namespace) enter(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "nsenter", append([]string{"--target", ns.pid, "--net", "--mount"}, args...)...)
}

// admin runs a command in the namespace as root, with the machine's own files, and returns what it printed.
func (ns namespace) admin(args ...string) []byte {
	ns.t.Helper()
	ctx, cancel := context.WithTimeout(ns.t.Context(), patience)
	defer cancel()
	out, err := ns.enter(ctx, args...).CombinedOutput()
	if err != nil {
		ns.t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return out
}

func (ns namespace) ip(format string, args ...any) {
	ns.t.Helper()
	ns.admin(strings.Fields("ip " + fmt.Sprintf(format, args...))...)
}

// A network is a bridge with no way out, and the names of the hosts on it.
type network struct {
	namespace
	subnet    string // the first three numbers of its addresses
	hostsFile string
	addresses map[string]string // by name
	plugged   int
}

func newNetwork(t *testing.T) *network { return newSubnet(t, "10.77.0") }

func newSubnet(t *testing.T, subnet string) *network {
	n := &network{
		namespace: newNamespace(t), subnet: subnet, hostsFile: filepath.Join(t.TempDir(), "hosts"),
		addresses: map[string]string{},
	}
	n.ip("link add name switch up type bridge")
	n.name("localhost", "127.0.0.1")
	return n
}

// plug joins a namespace to the network by a new device, and returns the address that it got.
func (n *network) plug(ns namespace, device string) string {
	n.plugged++
	address := fmt.Sprintf("%s.%d", n.subnet, n.plugged)
	n.ip("link add name port%d master switch up type veth peer name %s netns %s", n.plugged, device, ns.pid)
	ns.ip("address add %s/24 dev %s", address, device)
	ns.ip("link set %s up", device)
	ns.ip("link set lo up")
	return address
}

// name points a name at an address, for every host at once.
func (n *network) name(name, address string) {
	n.addresses[name] = address
	var lines strings.Builder
	for name, address := range n.addresses {
		fmt.Fprintln(&lines, address, name)
	}
	must(n.t, os.WriteFile(n.hostsFile, []byte(lines.String()), 0o644))
	must(n.t, os.Chmod(n.hostsFile, 0o644))
}
