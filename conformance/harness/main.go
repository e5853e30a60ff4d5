// Package harness runs real cells inside a test's process, and speaks to them as people, scripts,
// outside bodies and peers do. The packages beside it hold the tests.
package harness

import (
	"flag"
	"runtime"
	"strconv"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// Main is the TestMain of a package that uses the harness. These tests mostly wait on clocks, so
// unless -parallel says otherwise, more of them run at once than there are cores.
func Main(m *testing.M) {
	scripted.ServeProcess()
	if err := flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	m.Run()
}
