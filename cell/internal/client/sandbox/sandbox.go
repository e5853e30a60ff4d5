// Package sandbox starts a command that cannot read some paths, nor the memory or environment of any process
// outside it. It uses Landlock on Linux, and sandbox-exec on macOS.
package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Policy says what a command may reach. Hidden paths are out of its reach whatever else it says.
type Policy struct {
	Hidden []string

	// Narrow allows only the system's own files, the command's, and what the rest name. Without it, all else is allowed.
	Narrow      bool
	Read, Write []string
	Network     bool
}

// ErrNone means that this system has no sandbox.
var ErrNone = errors.New("this system has no sandbox")

// Command returns a command that runs under the policy, with just that environment. done tidies up after it has ended.
func (p Policy) Command(argv, env []string) (cmd *exec.Cmd, done func(), err error) {
	if !Available() {
		return nil, nil, ErrNone
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, nil, err
	}
	p.Hidden, p.Read, p.Write = resolveAll(p.Hidden), resolveAll(p.Read), resolveAll(p.Write)
	if p.Narrow {
		p.Read = slices.Concat(p.Read, resolveAll(systemPaths), resolveAll(installation(program)))
		p.Write = append(p.Write, resolveAll(devices)...)
	} else {
		makeCaches()
	}
	done = func() {}
	if p.Narrow || p.hidesWithin(resolve(os.TempDir())) {
		temp, err := os.MkdirTemp("", "cellward-server-")
		if err != nil {
			return nil, nil, err
		}
		done = func() { _ = os.RemoveAll(temp) } // What is left is the system's to sweep.
		p.Write = append(p.Write, resolve(temp))
		env = append(slices.Clone(env), "TMPDIR="+temp)
	}
	cmd, err = p.command(program, argv, env)
	if err != nil {
		done()
	}
	return cmd, done, err
}

var (
	systemPaths = []string{
		"/bin", "/sbin", "/usr", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/nix/store", "/proc", "/sys",
		"/System", "/Library", "/opt/homebrew", "/private/var/db",
	}
	devices = []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}
)

// installation returns a program, and what lies beside its bin folder in a virtual environment or the like.
func installation(program string) (paths []string) {
	for _, path := range []string{program, resolve(program)} {
		paths = append(paths, path)
		if bin := filepath.Dir(path); filepath.Base(bin) == "bin" {
			for _, name := range []string{"bin", "lib", "lib64", "libexec", "ssl", "pyvenv.cfg"} {
				paths = append(paths, filepath.Join(filepath.Dir(bin), name))
			}
		}
	}
	return paths
}

// makeCaches makes the folders that npx and uvx would, since nothing can be made in a home that has a hidden path.
func makeCaches() {
	for _, dir := range []string{"~/.npm", "~/.cache", "~/.local/share"} {
		if path := resolve(dir); path != "" {
			_ = os.MkdirAll(path, 0o700) // A command that needs it will say so.
		}
	}
}

// hidesWithin reports whether a folder has a hidden path in it, or is one.
func (p Policy) hidesWithin(dir string) bool {
	return slices.ContainsFunc(p.Hidden, func(hidden string) bool { return within(hidden, dir) })
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		path = resolve(path)
		if path != "" {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// resolve returns a path from the root, with no link in as much of it as exists, or "".
func resolve(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		path = filepath.Join(home, rest)
	}
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" {
		return ""
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(absolute)), filepath.Base(absolute))
}
