package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary be a command that dials.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "dial" {
		if _, err := net.Dial("tcp", os.Args[2]); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// lay writes some files in a new folder, and returns a function that tries a script there under a policy.
func lay(t *testing.T, files ...string) (dir string, try func(p Policy, script string, allowed bool)) {
	if !Available() {
		t.Skip("this kernel has no Landlock")
	}
	dir = t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	for _, name := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("words"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(p Policy, script string, allowed bool) {
		t.Helper()
		cmd, done, err := p.Command([]string{"sh", "-ec", script}, []string{"PATH=" + os.Getenv("PATH"), "GIVEN=a b"})
		if err != nil {
			t.Fatal(err)
		}
		defer done()
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); (err == nil) != allowed || strings.Contains(string(out), "could not start") {
			t.Errorf("%s: got %v: %s", script, err, out)
		}
	}
}

func TestAHiddenPathIsOutOfReachByAnyName(t *testing.T) {
	dir, try := lay(t, "cell/secret", "keys/one", "keys/other", "notes/a")
	if err := os.Symlink("cell", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	p := Policy{Hidden: []string{dir + "/link", dir + "/keys/one", dir + "/later/seats", ""}}
	for _, script := range []string{
		`test "$GIVEN" = "a b"`, "cat notes/a keys/other", "mkdir notes/b; mv notes/a notes/b/a; ls notes",
		`echo x > "$TMPDIR/x"`, "mkdir home/.npm/x", "echo x > /dev/null",
	} {
		try(p, script, true)
	}
	for _, script := range []string{
		"cat cell/secret", "cat link/secret", "cat keys/one", "ls cell", "echo x > cell/secret", "rm cell/secret",
		"ln -s ../cell/secret notes/soft; cat notes/soft", "ln cell/secret notes/hard", "mv cell notes/moved",
		"cat /proc/self/root" + dir + "/cell/secret", "mkdir later",
	} {
		try(p, script, false)
	}
}

func TestAnotherProcessIsOutOfReach(t *testing.T) {
	_, try := lay(t)
	other := exec.Command("sleep", "60")
	other.Env = []string{"KEY=words"}
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = other.Process.Kill()
		_ = other.Wait()
	}()
	try(Policy{}, "cat /proc/$$/environ", true)
	for _, file := range []string{"environ", "maps", "fd/0"} {
		try(Policy{}, fmt.Sprintf("cat /proc/%d/%s", other.Process.Pid, file), false)
	}
	try(Policy{}, fmt.Sprintf("exec 3< /proc/%d/mem", other.Process.Pid), false)
	try(Policy{}, fmt.Sprint("kill -0 ", other.Process.Pid), abi() < abiScopes)
}

func TestANarrowCommandHasOnlyWhatIsNamed(t *testing.T) {
	dir, try := lay(t, "in/a", "in/cell/secret", "out/b", "other/c")
	if abi() < abiTCP {
		t.Skip("this kernel's Landlock has no rules for the network")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dial := fmt.Sprint(os.Args[0], " dial ", listener.Addr())

	p := Policy{
		Hidden: []string{dir + "/in/cell"}, Narrow: true,
		Read: []string{dir + "/in", os.Args[0]}, Write: []string{dir + "/out"},
	}
	try(p, `cat in/a > out/new; echo x > "$TMPDIR/x"`, true)
	for _, script := range []string{"cat other/c", "echo x > in/a", "cat in/cell/secret", dial} {
		try(p, script, false)
	}
	p.Network = true
	try(p, dial, true)
}
