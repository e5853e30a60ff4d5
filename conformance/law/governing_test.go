package law

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestWhatAGoverningTokenDoesIsHeldOrRecorded(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	_, followers := c.Roles()
	owner := c.Owner()
	script, reader := owner.Script("retrieve", "govern"), owner.Script("retrieve")
	lastFact := func(kind string) *cellwardv1.Fact {
		all := c.Facts(kind)
		return all[len(all)-1]
	}

	// Each copy has its own fact in it, so that was committed before any byte left.
	for i, n := range c.Nodes {
		backup := c.Decrypted(script.At(n).Do("GET /v1/backup", nil).Body)
		harness.WantCount(t, "backups", len(c.Facts("backup.taken")), i+1)
		c.Want("who took it", lastFact("backup.taken").Chain[1:], "[owner token "+script.SeatID+"]")
		c.Want("its fact is in it", strings.Contains(backup, `{"node":"`+n.Config.Node+`"}`), "true")

		export := reader.At(n).Do("GET /v1/record", nil).Body
		harness.Must(audit.Verify(strings.NewReader(export), did.DID(c.Status().Did)))
		harness.WantCount(t, "exports in the export", strings.Count(export, `"kind":"record.exported"`), i+1)
		c.Want("who exported", lastFact("record.exported").Chain[1:], "[owner token "+reader.SeatID+"]")
	}
	stream := harness.Must(c.ExportRecord(t.Context(), &cellwardv1.ExportRecordRequest{Format: "CSV", Scope: "f:ops"}))
	harness.Must(stream.Recv())
	c.Want("an export over gRPC", lastFact("record.exported").Subject,
		`{"format":"csv","scope":"u:one/f:ops","since":"","until":""}`)
	reader.Expect(400, "not a format", "GET /v1/record?format=xml", nil)
	reader.Barred("GET /v1/backup", nil)
	harness.WantCount(t, "copies that were made", len(c.Facts("record.exported"))+len(c.Facts("backup.taken")), 7)

	remove := func(n *harness.Node) string {
		return script.Do("POST /v1/nodes/"+n.Config.Node+":remove", nil).Text("hold_id")
	}
	first, second := remove(followers[0]), remove(followers[1])
	script.Barred(harness.Confirm(first), nil)
	harness.WantCount(t, "nodes before any Yes", len(c.Status().Nodes), 3)
	c.Want("the hold", harness.List(owner.Hold(first).Class, owner.Hold(first).Act), "[consequential node.remove]")

	// The quorum is judged again after the Yes.
	followers[0].Close()
	h := owner.At(followers[1]).Yes(second, "", "confirmed")
	c.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "failed", "no majority")
	h = owner.At(followers[1]).Yes(first, "", "confirmed")
	c.WantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "is out")
	harness.WantCount(t, "nodes in the end", len(c.Status().Nodes), 2)
}

func TestAPathIsClosedUnlessItIsDeclaredOpen(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	stranger := &harness.Caller{Node: c.Nodes[0], Name: "a stranger"}
	for _, line := range []string{"GET /", "GET /glass.js", "GET /openapi.json", "GET /healthz", "GET /readyz"} {
		stranger.Do(line, nil)
	}
	for _, line := range []string{
		"GET /mcp/desk/tools", "POST /mcp/desk", "GET /v2/asks", "GET /v1", "GET //v1/asks", "GET /V1/asks", "GET /metrics",
		"GET /debug/pprof/", "POST /", "POST /openapi.json", "GET /healthz/", "GET /v1/seats:owner", "POST /v1/seats/",
	} {
		stranger.Expect(401, "not seated", line, nil)
	}
	c.Owner().Expect(404, "no such door", "GET /mcp/desk/tools", nil)
}
