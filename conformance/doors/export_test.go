package doors

import (
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
)

func TestEveryNodeExportsAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	for _, n := range c.Nodes {
		a := c.AskAndWait("echo, hello")
		file := n.Expect(200, `"ref":"asks/`+a.Id, "GET /v1/record", "").Body
		if report := harness.Must(
			audit.Verify(strings.NewReader(file), did.DID(c.Status().Did))); !report.Selection.Whole() {
			t.Errorf("got %+v", report)
		}
	}
}

func TestTheExportDoorTakesAPeriodAndNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	n := c.Nodes[0]
	c.AskAndWait("echo, one")
	c.AskAndWait("echo, two")
	asked := c.Facts("ask.asked")
	since, until := asked[0].At.AsTime(), asked[1].At.AsTime()
	var want uint64
	for _, f := range c.Facts("") {
		if at := f.At.AsTime(); !at.Before(since) && at.Before(until) {
			want++
		}
	}
	period := "?since=" + since.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano) + "&until=" +
		until.Format(time.RFC3339Nano)
	if report := harness.Must(
		audit.Verify(strings.NewReader(n.Expect(200, "", "GET /v1/record"+period, "").Body),
			"")); report.Facts != want || want == 0 {
		t.Errorf("got %+v, want %d facts", report, want)
	}
	harness.WantWords(t,
		n.Expect(200, "seq,at,kind", "GET /v1/record?format=csv", "").Header["Content-Type"], "text/csv")
	n.Expect(403, "not confirmed", "GET /v1/record?scope=u:two", "")
	for query, words := range map[string]string{
		"format=xml": "use jsonl or csv", "scope=ops": "is not a scope", "since=today": "since must be a time",
		"from=1": `"from"`,
		"since=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z": "period is empty",
		"until=0000-01-01T00:00:00Z":                            "between the years",
	} {
		n.Expect(400, words, "GET /v1/record?"+query, "")
	}
}
