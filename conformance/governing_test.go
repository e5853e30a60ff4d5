package conformance

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestWhatAGoverningTokenDoesIsHeldOrRecorded(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	_, followers := c.roles()
	owner := c.owner()
	script, reader := owner.script("retrieve", "govern"), owner.script("retrieve")
	lastFact := func(kind string) *cellwardv1.Fact {
		all := c.facts(kind)
		return all[len(all)-1]
	}

	// Each copy has its own fact in it, so that was committed before any byte left.
	for i, n := range c.nodes {
		backup := script.at(n).do("GET /v1/backup", nil).body
		wantCount(t, "backups", len(c.facts("backup.taken")), i+1)
		c.want("who took it", lastFact("backup.taken").Chain[1:], "[owner token "+script.seatID+"]")
		c.want("its fact is in it", strings.Contains(backup, `{"node":"`+n.cfg.Node+`"}`), "true")

		export := reader.at(n).do("GET /v1/record", nil).body
		must(audit.Verify(strings.NewReader(export), did.DID(c.status().Did)))
		wantCount(t, "exports in the export", strings.Count(export, `"kind":"record.exported"`), i+1)
		c.want("who exported", lastFact("record.exported").Chain[1:], "[owner token "+reader.seatID+"]")
	}
	stream := must(c.ExportRecord(t.Context(), &cellwardv1.ExportRecordRequest{Format: "CSV", Scope: "f:ops"}))
	must(stream.Recv())
	c.want("an export over gRPC", lastFact("record.exported").Subject, `{"format":"csv","scope":"u:one/f:ops","since":"","until":""}`)
	reader.expect(400, "not a format", "GET /v1/record?format=xml", nil)
	reader.barred("GET /v1/backup", nil)
	wantCount(t, "copies that were made", len(c.facts("record.exported"))+len(c.facts("backup.taken")), 7)

	remove := func(n *testNode) string {
		return script.do("POST /v1/nodes/"+n.cfg.Node+":remove", nil).text("hold_id")
	}
	first, second := remove(followers[0]), remove(followers[1])
	script.barred(confirm(first), nil)
	wantCount(t, "nodes before any Yes", len(c.status().Nodes), 3)
	c.want("the hold", list(owner.hold(first).Class, owner.hold(first).Act), "[consequential node.remove]")

	// The quorum is judged again after the Yes.
	followers[0].close()
	h := owner.at(followers[1]).yes(second, "", "confirmed")
	c.wantEnd(&cellwardv1.Ask{Id: h.AskId}, "failed", "no majority")
	h = owner.at(followers[1]).yes(first, "", "confirmed")
	c.wantEnd(&cellwardv1.Ask{Id: h.AskId}, "replied", "is out")
	wantCount(t, "nodes in the end", len(c.status().Nodes), 2)
}

func TestAPathIsClosedUnlessItIsDeclaredOpen(t *testing.T) {
	t.Parallel()
	c := newCell(t, 1)
	stranger := &caller{node: c.nodes[0], name: "a stranger"}
	for _, line := range []string{"GET /", "GET /glass.js", "GET /openapi.json", "GET /healthz", "GET /readyz"} {
		stranger.do(line, nil)
	}
	for _, line := range []string{
		"GET /mcp/desk", "POST /mcp/desk", "GET /v2/asks", "GET /v1", "GET //v1/asks", "GET /V1/asks", "GET /metrics",
		"GET /debug/pprof/", "POST /", "POST /openapi.json", "GET /healthz/", "GET /v1/seats:owner", "POST /v1/seats/",
	} {
		stranger.expect(401, "not seated", line, nil)
	}
	c.owner().expect(404, "no such door", "GET /mcp/desk", nil)
}
