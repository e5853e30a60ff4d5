package app

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/cmd/cellward/internal/drill"
)

func runDrill(ctx context.Context, args ...string) (status int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	status = run(ctx, "devel", append([]string{"drill"}, args...), strings.NewReader(""), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestDrillKillsALeader(t *testing.T) {
	status, stdout, stderr := runDrill(t.Context(), "leader-kill", "--seed", "7", "--json", "--keep", "--dir", t.TempDir())
	var report drill.Report
	err := json.Unmarshal([]byte(stdout), &report)
	if err != nil || status != exitDone || !report.Passed || len(report.Drills) != 1 {
		t.Fatalf("exit %d, %v:\n%s\n%s", status, err, stdout, stderr)
	}
	r := report.Drills[0]
	if r.Seed != 7 || r.Acknowledged == 0 || r.Retried == 0 || r.Lost+r.Doubled != 0 || len(r.Failovers) != 1 {
		t.Errorf("the result is %s", stdout)
	}
	if !strings.Contains(stderr, "leader-kill, seed 7") || !strings.Contains(stderr, "SIGKILL to ") {
		t.Errorf("the story is:\n%s", stderr)
	}
	history, _ := os.ReadFile(filepath.Join(r.Kept, "history.jsonl"))
	if lines := bytes.Count(history, []byte("\n")); lines != r.Acknowledged+len(r.Failovers) {
		t.Errorf("the history has %d lines, for %d asks and a mark", lines, r.Acknowledged)
	}
	if logs, _ := filepath.Glob(filepath.Join(r.Kept, "*", "n?.log")); len(logs) != 6 {
		t.Errorf("the logs are %q", logs)
	}
}

// No Go program starts with a GOMEMLIMIT that it cannot read, so every node fails.
func TestDrillThatFailsKeepsItsLogs(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "nonsense")
	dir := t.TempDir()
	status, stdout, stderr := runDrill(t.Context(), "partition", "--dir", dir)
	logs, _ := filepath.Glob(filepath.Join(dir, "*", "one", "n0.log"))
	if status != exitFailed || len(logs) != 1 || !strings.Contains(stderr, "1 of 1 drills failed") {
		t.Fatalf("exit %d, logs %q:\n%s", status, logs, stderr)
	}
	for _, want := range []string{"FAILED", "are in " + filepath.Dir(filepath.Dir(logs[0])), "the cells did not start"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("the result lacks %q:\n%s", want, stdout)
		}
	}
}

func TestDrillThatIsInterruptedLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	status, stdout, stderr := runDrill(ctx, "--dir", dir)
	left, _ := os.ReadDir(dir)
	if status != exitFailed || stdout != "" || !strings.Contains(stderr, "cellward: interrupted") || len(left) > 0 {
		t.Errorf("exit %d, leaving %v:\n%s%s", status, left, stdout, stderr)
	}
}

func TestDrillUsage(t *testing.T) {
	var names []string
	for _, d := range drill.Drills {
		names = append(names, d.Name)
	}
	for args, want := range map[string]string{
		"partition meteor":            `there is no drill named "meteor"; the drills are ` + strings.Join(names, ", "),
		",":                           "there is no drill named",
		"partition --for 5s":          "--for is the length of a storm",
		"upgrade":                     "give its path as --from",
		"upgrade --from ./none":       "--from takes the path of an older cellward",
		"flap --from old":             "--from is where an upgrade starts",
		"storm --for 0":               "--for takes 1s to 4h",
		"storm --for 5h":              "--for takes 1s to 4h",
		"flap --asks 10":              "are for a storm",
		"flap --rate 10":              "are for a storm",
		"storm --asks 10 --for 5s":    "give --for or --asks, not both",
		"storm --asks -1":             "--asks takes 1 to",
		"storm --rate 99999":          "--rate takes 10 to",
		"storm --rate 500 --for 1h":   "more than a storm can check",
		"storm --election-timeout 1m": "--election-timeout takes 400ms to 2s",
		"--runs 0":                    "--runs takes 1 to",
		"--seed -1":                   "--seed",
	} {
		status, stdout, stderr := runDrill(t.Context(), strings.Fields(args)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("drill %s: exit %d:\n%s%s", args, status, stdout, stderr)
		}
	}
}
