//go:build netns

package netns

import (
	"strings"
	"testing"
)

// TestLoneContainer runs the manual's `docker run` line.
func TestLoneContainer(t *testing.T) {
	_, rest, found := strings.Cut(readRepo(t, "docs/deploy.md"), "\\\n  cellward:local ")
	if !found {
		t.Fatal("docs/deploy.md no longer runs the image")
	}
	args, _, _ := strings.Cut(rest, "\n")
	img := readImage(t)
	h := newNetwork(t).newHost("cellward", img.account)
	h.mount(img.newVolume(t, img.dir), img.dir, false)
	h.start(img.commandLine(nil, strings.Fields(args))...)
	h.await("wget", "-qO-", "http://"+h.address+":4600/readyz")
	h.run("cellward", "login", "--secret-file", "data/cell.secret")
	if reply := h.run("cellward", "ask", "echo, hello"); reply != "hello\n" {
		t.Fatalf("echo replied %q", reply)
	}
}
