package app

import (
	"os"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// Run with a command as its first argument, the test binary is cellward. So the
// tests start real processes, under the race detector when it is on, with no build step.
func TestMain(m *testing.M) {
	scripted.ServeProcess()
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		Main("")
	}
	os.Exit(m.Run())
}
