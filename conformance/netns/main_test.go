//go:build netns

package netns

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// patience bounds every command and every wait.
const patience = 45 * time.Second

// programs is every host's /usr/local/bin.
var programs string

func TestMain(m *testing.M) {
	var err error
	programs, err = os.MkdirTemp("", "cellward-netns-")
	if err == nil {
		err = installPrograms()
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "netns:", err)
	}
	os.RemoveAll(programs)
	os.Exit(code)
}

func installPrograms() error {
	if os.Geteuid() != 0 {
		return errors.New("these tests make namespaces, and so need root")
	}
	for _, tool := range []string{"ip", "nft", "nsenter", "setpriv", "busybox"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w; install iproute2, nftables, util-linux and busybox", err)
		}
	}
	busybox, _ := exec.LookPath("busybox")
	cellward := filepath.Join(programs, "cellward")
	get := []string{"go", "build", "-o", cellward, "../../cmd/cellward"}
	if given := os.Getenv("CELLWARD_BIN"); given != "" {
		get = []string{"cp", given, cellward}
	}
	for _, args := range [][]string{
		get,
		// In the image, as here, these are BusyBox.
		{"cp", busybox, filepath.Join(programs, "sh")},
		{"cp", busybox, filepath.Join(programs, "wget")},
		{"chmod", "-R", "a+rx", programs},
	} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", args, err, out)
		}
	}
	return nil
}

// eventually waits for check to pass.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readRepo returns a file of the repository.
func readRepo(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("../..", path))
	must(t, err)
	return string(b)
}
