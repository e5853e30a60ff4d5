//go:build outside

package conformance

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// example runs a program in dir, as a body of the cell, and returns how to kill it.
func (c *testCell) example(dir string, command ...string) (kill func()) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, c.t.Output()
	cmd.Env = []string{"CELLWARD_URL=" + c.nodes[0].http, "PYTHONPATH=" + must(filepath.Abs("../gateway/python/src")), "PYTHONDONTWRITEBYTECODE=1"}
	check(c.t, cmd.Start())
	kill = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	c.t.Cleanup(kill)
	return kill
}

func pythonExample(name string) []string {
	return []string{must(exec.LookPath("python")), must(filepath.Abs("../docs/examples/python/" + name))}
}

func TestTheExampleScoutsTellTheTime(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "scout")
	if out, err := exec.Command("go", "build", "-o", binary, "../docs/examples/go-body").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, command := range [][]string{{binary}, pythonExample("scout.py")} {
		c, dir := newCell(t, 1), t.TempDir()
		key := must(client.LoadKey(filepath.Join(dir, "scout.key")))
		kill := c.example(dir, command...)
		c.agree(c.admission(key), nil)
		a := c.wantEnd(c.file("scout, hello"), "replied", "You said “hello” on ")
		wantWords(t, a.Reply, must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops[0].Text)
		kill()
	}
}

func TestTheExampleGraphPaysOnceThoughItIsKilled(t *testing.T) {
	t.Parallel()
	c, dir := newCrew(t, 1, obey, ""), t.TempDir()
	key := must(client.LoadKey(filepath.Join(dir, "payer.key")))
	kill := c.example(dir, pythonExample("graph.py")...)
	c.agree(c.admission(key), nil)

	a := c.file("payer, pay lin 7")
	c.owner().do("POST /v1/holds/"+c.nextHold(a, "open").Id+":cancel", nil)
	c.wantEnd(a, "replied", "The call was not made")

	a = c.file("payer, pay ada 12")
	h := c.nextHold(a, "open")
	kill()
	c.agree(h, nil)
	c.example(dir, pythonExample("graph.py")...)
	wantCount(t, "deliveries", strings.Count(journey(c.wantEnd(a, "replied", "The bank says: paid")), "took it"), 2)
	c.want("payments", c.calls("pay"), "["+h.Arguments+"]")
}
