package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
)

func TestEveryNodeExportsAllThatWasAcknowledged(t *testing.T) {
	c := newCell(t, 3)
	for _, n := range c.nodes {
		a := c.ask("echo, hello")
		file := n.expect(200, `"ref":"asks/`+a.Id, "GET /v1/record", "").body
		if report := must(audit.Verify(strings.NewReader(file), did.DID(c.status().Did))); !report.Selection.Whole() {
			t.Errorf("got %+v", report)
		}
	}
}

func TestTheExportDoorTakesAPeriodAndNamesWhatIsWrong(t *testing.T) {
	c := newCell(t, 1)
	n := c.nodes[0]
	c.ask("echo, one")
	c.ask("echo, two")
	asked := c.facts("ask.asked")
	since, until := asked[0].At.AsTime(), asked[1].At.AsTime()
	var want uint64
	for _, f := range c.facts("") {
		if at := f.At.AsTime(); !at.Before(since) && at.Before(until) {
			want++
		}
	}
	period := "?since=" + since.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano) + "&until=" + until.Format(time.RFC3339Nano)
	if report := must(audit.Verify(strings.NewReader(n.expect(200, "", "GET /v1/record"+period, "").body), "")); report.Facts != want || want == 0 {
		t.Errorf("got %+v, want %d facts", report, want)
	}
	wantWords(t, n.expect(200, "seq,at,kind", "GET /v1/record?format=csv", "").header["Content-Type"], "text/csv")
	n.expect(403, "not confirmed", "GET /v1/record?scope=u:two", "")
	for query, words := range map[string]string{
		"format=xml": "use jsonl or csv", "scope=ops": "is not a scope", "since=today": "since must be a time", "from=1": `"from"`,
		"since=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z": "period is empty", "until=0000-01-01T00:00:00Z": "between the years",
	} {
		n.expect(400, words, "GET /v1/record?"+query, "")
	}
}
