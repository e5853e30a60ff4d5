//go:build outside && linux

package agents

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
)

// spawn starts a cell of three `serve` processes, and returns them by node name.
func spawn(t testing.TB) (*harness.Cell, map[string]*os.Process) {
	binary := filepath.Join(t.TempDir(), "cellward")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary,
		"../../cmd/cellward").CombinedOutput(); err != nil {
		t.Fatalf("build: %v: %s", err, out)
	}
	c, processes := harness.PlanCell(t, "one", 3), make(map[string]*os.Process)
	for _, n := range c.Nodes {
		serve := exec.CommandContext(t.Context(), binary, "serve", "--dir", n.Config.Dir, "--node", n.Config.Node,
			"--secret-file", c.SecretFile,
			"--http", n.HTTP, "--cluster", n.Config.Cluster, "--seam", n.Config.Seam, "--join",
			strings.Join(n.Config.Join, ","), "--knock-rate", "0")
		serve.Stderr, serve.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		harness.Check(t, serve.Start())
		t.Cleanup(func() { _ = serve.Wait() })
		processes[n.Config.Node] = serve.Process
	}
	answers := func(n *harness.Node, line string) func() bool {
		return func() bool {
			response, err := harness.PlainHTTP.Do(n.Request(line, ""))
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		}
	}
	harness.Eventually(t, "the first node listens", answers(c.Nodes[0], "GET /healthz"))
	_, _, err := cell.Init(t.Context(), c.Nodes[0].Config.Cluster, c.SecretFile)
	harness.Check(t, err)
	for _, n := range c.Nodes {
		harness.Eventually(t, n.Config.Node+" is ready", answers(n, "GET /readyz"))
	}
	c.TakeSeat()
	return c, processes
}

// cpuTime returns what a process has used, in user and kernel mode together.
func cpuTime(p *os.Process) time.Duration {
	const tick = 10 * time.Millisecond // USER_HZ is 100
	stat := string(harness.Must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))))
	after := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return time.Duration(harness.Must(strconv.Atoi(after[11]))+harness.Must(strconv.Atoi(after[12]))) * tick
}

func TestTenThousandCadencesFireOnceASlotAcrossAFailover(t *testing.T) {
	t.Parallel()
	c, processes := spawn(t)
	skipped, late := fireAcrossAFailover(c, 10_000, time.Minute, func() {
		harness.Check(t, processes[c.Status().Leader].Kill())
	})
	if skipped != 0 || len(late) < 20_000 {
		t.Errorf("%d slots fired, and %d were skipped", len(late), skipped)
	}
	t.Logf("%d firings, late by %v at the median, %v at p99 and %v at most", len(late), late[len(late)/2],
		late[len(late)*99/100], late[len(late)-1])
}

func TestTenThousandCadencesThatAreNotDueWriteNothing(t *testing.T) {
	t.Parallel()
	const window = 20 * time.Second
	c, processes := spawn(t)
	measure := func(standing int) {
		before, began := make(map[string]time.Duration), time.Now()
		for name, p := range processes {
			before[name] = cpuTime(p)
		}
		time.Sleep(window)
		for name, p := range processes {
			share := float64(cpuTime(p)-before[name]) / float64(time.Since(began))
			t.Logf("with %d standing, %s used %.1f%% of a core (leader: %t)", standing, name, 100*share,
				name == c.Status().Leader)
		}
	}
	measure(0)
	standMany(c, 10_000, time.Hour)
	size := func() string { return c.Owner().Do("GET /v1/checkpoint", nil).Text("size") }
	before := size()
	measure(10_000)
	if after := size(); after != before || before == "" {
		t.Errorf("the record went from %s facts to %s", before, after)
	}
}
