//go:build long && linux

package doors

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A greedyCase loads a cell of one real node, and returns when the node has borne all of it.
type greedyCase func(t *testing.T, c *harness.Cell, door string)

func TestANodeStaysSmallUnderGreedyCallers(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "cellward")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary,
		"../../cmd/cellward").CombinedOutput(); err != nil {
		t.Fatalf("build: %v: %s", err, out)
	}
	for name, load := range map[string]greedyCase{
		"logins-rest": unfinishedREST("POST /v1/seats"),
		"asks-rest":   unfinishedREST("POST /v1/asks"),
		"logins-grpc": unfinishedGRPC(cellwardv1.SeatService_CreateSeat_FullMethodName),
		"asks-grpc":   unfinishedGRPC(cellwardv1.AskService_CreateAsk_FullMethodName),
		"pages-rest":  unreadREST,
		"pages-grpc":  unreadGRPC,
		"long-runs":   largeRuns(6, 12, 32),
		"many-runs":   largeRuns(600, 1, 4),
	} {
		t.Run(name, func(t *testing.T) {
			c, pid := serveWithLargeBalances(t, binary)
			stopEchoes := keepEchoing(t, c.Owner().Enrol("ada", "").Login())
			load(t, c, c.Nodes[0].HTTP)
			echoes, slowest := stopEchoes()
			status := harness.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
			peak := harness.Must(strconv.Atoi(
				string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
			t.Logf("peak %d MiB; %d echoes, the slowest in %s", peak, echoes, slowest.Round(time.Millisecond))
			if peak >= 512 {
				t.Error("that is past 512 MiB")
			}
		})
	}
}

// serveWithLargeBalances starts a node with no ceiling, so that only its budgets hold a caller back.
func serveWithLargeBalances(t *testing.T, binary string) (c *harness.Cell, pid int) {
	agents := harness.NewStandIns(t, func(req scripted.Request) scripted.Reply {
		reply := harness.Obey(req)
		reply.Text = reply.Text[:min(len(reply.Text), 4)]
		return reply
	})
	agents.BankURL = harness.Serve(t, harness.BankWithBalance(250_000))
	manifest := strings.Replace(harness.AgentManifest, "model: scripted,", "model: scripted, concurrency: 256,", 1) +
		"    max_rounds: 13\n    tokens_per_day: 2000000000\n"

	file := filepath.Join(t.TempDir(), "manifest.yaml")
	harness.Check(t, os.WriteFile(file, []byte(agents.Manifest(manifest)), 0o600))

	c = harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	node := exec.CommandContext(t.Context(), binary, "serve", "--dir", n.Config.Dir, "--node", n.Config.Node,
		"--knock-rate", "0",
		"--http", n.HTTP, "--cluster", n.Config.Cluster, "--seam", n.Config.Seam, "--manifest", file)
	node.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	harness.Check(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	harness.Eventually(t, "the node is ready", func() bool {
		response, err := harness.PlainHTTP.Do(n.Request("GET /readyz", ""))
		_, noSeat := os.Stat(filepath.Join(n.Config.Dir, cell.SeatFile))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK && noSeat == nil
	})
	c.TakeSeat()
	return c, node.Process.Pid
}

// keepEchoing fails the test unless each of a caller's echoes is answered, until stop is called.
func keepEchoing(t *testing.T, w *harness.Caller) (stop func() (echoes int, slowest time.Duration)) {
	var echoes int
	var slowest time.Duration
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() {
		for ticks := time.Tick(50 * time.Millisecond); ; echoes++ {
			began := time.Now()
			a := w.Node.Rest("POST /v1/asks", `{"text": "echo, hi", "wait": "20s"}`, w.Headers()...)
			if a.Text("reply") != "hi" {
				t.Errorf("an echo got %s", a)
			}
			slowest = max(slowest, time.Since(began))
			select {
			case <-ticks:
			case <-stopped:
				return
			}
		}
	})
	stop = sync.OnceValues(func() (int, time.Duration) {
		close(stopped)
		running.Wait()
		return echoes, slowest
	})
	t.Cleanup(func() { stop() })
	return stop
}

// inCrowd runs so many callers at once.
func inCrowd(callers int, call func()) {
	var crowd sync.WaitGroup
	for range callers {
		crowd.Go(call)
	}
	crowd.Wait()
}

func unfinishedREST(line string) greedyCase {
	return func(t *testing.T, c *harness.Cell, door string) {
		inCrowd(1200, func() { awaitClosed(t, beginREST(t, door, line, c.Seat, 1_000_000, 999_999)) })
	}
}

func unfinishedGRPC(method string) greedyCase {
	return func(t *testing.T, c *harness.Cell, door string) {
		body := make([]byte, 999_999)
		inCrowd(1200, func() {
			g := dialRawGRPC(t, door)
			g.begin(method, c.Seat, len(body)+1, body[:60_000])
			if !g.awaitWindow(t) {
				return
			}
			for sent := 60_000; sent < len(body); sent += 16 << 10 {
				_ = g.frames.WriteData(1, false, body[sent:min(sent+16<<10, len(body))])
			}
			g.nextEnding(t)
		})
	}
}

// awaitWindow reports whether the door made room for the rest of the first call's message, or else ended the call.
func (g *rawGRPC) awaitWindow(t *testing.T) bool {
	for {
		frame, err := g.frames.ReadFrame()
		harness.Check(t, err)
		if header := frame.Header(); header.StreamID == 1 {
			return header.Type == http2.FrameWindowUpdate
		}
	}
}

func unreadREST(t *testing.T, c *harness.Cell, door string) {
	fillAPage(c)
	inCrowd(300, func() {
		conn := beginREST(t, door, "GET /v1/asks?page_size=1000", c.Seat, 0, 0)
		time.Sleep(35 * time.Second) // past the door's patience
		harness.Check(t, conn.Close())
	})
}

func unreadGRPC(t *testing.T, c *harness.Cell, door string) {
	fillAPage(c)
	inCrowd(300, func() {
		g := dialRawGRPC(t, door)
		g.call(cellwardv1.AskService_ListAsks_FullMethodName, c.Seat, &cellwardv1.ListAsksRequest{PageSize: 1000})
		time.Sleep(10 * time.Second) // past the wait for a turn to build a page
	})
}

func largeRuns(asks, rounds, calls int) greedyCase {
	return func(t *testing.T, c *harness.Cell, _ string) {
		text := "clerk, " + strings.Repeat(strings.Repeat("call bank/balance {}\n", calls)+"then\n", rounds)
		inCrowd(asks, func() {
			a, err := c.CreateAsk(t.Context(),
				&cellwardv1.CreateAskRequest{Text: text, Wait: durationpb.New(5 * time.Minute)})
			if err != nil || a.Status != "replied" || len(a.Acts) != rounds*calls {
				t.Errorf("an ask is %s after %d calls: %s %v", a.GetStatus(), len(a.GetActs()), a.GetReply(), err)
			}
		})
	}
}
