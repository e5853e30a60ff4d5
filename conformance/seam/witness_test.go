package seam

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func checkpointOf(c *harness.Cell) *cellwardv1.Checkpoint {
	return harness.Must(c.GetCheckpoint(c.T.Context(), &cellwardv1.GetCheckpointRequest{}))
}

func awaitCosigned(c *harness.Cell) {
	harness.Eventually(c.T, c.Name+"'s record is cosigned", func() bool { return len(checkpointOf(c).Cosigned) == 1 })
}

// exported returns the report of a whole export, from a follower if there is one.
func exported(c *harness.Cell) audit.Report {
	n, followers := c.Roles()
	if len(followers) > 0 {
		n = followers[0]
	}
	file := n.Rest("GET /v1/record", "", c.Owner().Headers()...).Body
	return harness.Must(audit.Verify(strings.NewReader(file), did.DID(c.Status().Did)))
}

func TestAnExportIsCosignedToItsLastFact(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 3)
	witness := did.DID(two.Status().Did)
	awaitCosigned(one)
	for range 3 {
		one.AskAndWait("echo, on the record")
		harness.Check(t, exported(one).Require(witness, false))
	}
	harness.WantWords(t, exported(one).Require(did.NewKey().DID(), false), "no cosignature")

	c := checkpointOf(one)
	verifier := harness.Must(note.NewVerifier(c.VerifierKey))
	opened := harness.Must(note.Open([]byte(c.Note), note.VerifierList(verifier)))
	harness.WantWords(t, opened.Text, fmt.Sprintf("cellward/%s/1\n%d\n", c.Did, c.Size))
	harness.Must(note.Open([]byte(c.Cosigned[0]), note.VerifierList(verifier)))

	one.Cut("two")
	harness.WantWords(t, exported(one).Require(witness, false), "has witnessed only")
}

func TestANewEpochNamesWhatWasWitnessedBeforeIt(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	witness := did.DID(two.Status().Did)
	rebuild := func(backup string) audit.Report {
		one.Stop()
		one.Restore(backup)
		one.AwaitPeer("two", "up")
		awaitCosigned(one)
		return exported(one)
	}

	// Nothing that the witness saw is missing from this backup.
	awaitCosigned(one)
	one.Cut("two")
	seen := two.Peer("one").Witnessed
	backup := one.TakeBackup()
	one.Stop()
	one.Restore(backup)
	one.Heal("two")
	awaitCosigned(one)
	report := exported(one)
	harness.Check(t, report.Require(witness, false))
	if follows := report.Witnessed[0].Follows; follows.Epoch != 1 || follows.Size < seen {
		t.Errorf("the new epoch follows %+v, and the witness had seen %d facts", follows, seen)
	}
	harness.WantWords(t, checkpointOf(one).Note, "\nfollows 1 ")

	// This one drops facts that it saw, and no later epoch hides that.
	lost := fmt.Sprintf("in epoch %d, and this record does not begin with them", one.Status().Epoch)
	backup = one.TakeBackup()
	one.AskAndWait("echo, soon to be gone")
	harness.Check(t, exported(one).Require(witness, false))
	harness.WantWords(t, rebuild(backup).Require(witness, false), lost)
	one.Cut("two")
	backup = one.TakeBackup()
	one.Stop()
	one.Restore(backup)
	one.Heal("two")
	awaitCosigned(one)
	report = exported(one)
	harness.WantWords(t, report.Require(witness, false), lost)
	harness.Check(t, report.Require(witness, true))
}
