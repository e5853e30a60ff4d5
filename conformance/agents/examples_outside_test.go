//go:build outside

package agents

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// example runs a program in dir, as a body of the cell, and returns how to kill it.
func example(c *harness.Cell, dir string, command ...string) (kill func()) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, c.T.Output()
	cmd.Env = []string{
		"CELLWARD_URL=" + c.Nodes[0].HTTP, "PYTHONPATH=" + harness.Must(filepath.Abs("../../gateway/python/src")),
		"PYTHONDONTWRITEBYTECODE=1",
	}
	harness.Check(c.T, cmd.Start())
	kill = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	c.T.Cleanup(kill)
	return kill
}

func pythonExample(name string) []string {
	return []string{
		harness.Must(exec.LookPath("python")), harness.Must(filepath.Abs("../../docs/examples/python/" + name)),
	}
}

func TestTheExampleScoutsTellTheTime(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "scout")
	if out, err := exec.Command("go", "build", "-o", binary,
		"../../docs/examples/go-body").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, command := range [][]string{{binary}, pythonExample("scout.py")} {
		c, dir := harness.NewCell(t, 1), t.TempDir()
		key := harness.Must(client.LoadKey(filepath.Join(dir, "scout.key")))
		kill := example(c, dir, command...)
		c.Agree(admission(c, key), nil)
		a := c.WantEnd(c.File("scout, hello"), "replied", "You said “hello” on ")
		harness.WantWords(t, a.Reply,
			harness.Must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops[0].Text)
		kill()
	}
}

func TestTheExampleGraphPaysOnceThoughItIsKilled(t *testing.T) {
	t.Parallel()
	c, dir := harness.NewAgentCell(t, 1, harness.Obey, ""), t.TempDir()
	key := harness.Must(client.LoadKey(filepath.Join(dir, "payer.key")))
	kill := example(c.Cell, dir, pythonExample("graph.py")...)
	c.Agree(admission(c.Cell, key), nil)

	a := c.File("payer, pay lin 7")
	c.Owner().Do("POST /v1/holds/"+c.NextHold(a, "open").Id+":cancel", nil)
	c.WantEnd(a, "replied", "The call was not made")

	a = c.File("payer, pay ada 12")
	h := c.NextHold(a, "open")
	kill()
	c.Agree(h, nil)
	example(c.Cell, dir, pythonExample("graph.py")...)
	harness.WantCount(t, "deliveries",
		strings.Count(harness.Journey(c.WantEnd(a, "replied", "The bank says: paid")), "took it"), 2)
	c.Want("payments", c.Calls("pay"), "["+h.Arguments+"]")
}
