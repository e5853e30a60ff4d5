package ops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func writeSecret(t *testing.T, secret did.Secret) string {
	path := filepath.Join(t.TempDir(), "secret")
	harness.Check(t, os.WriteFile(path, secret.Text(), 0o600))
	return path
}

func announce(owner *harness.Caller, next did.Secret) {
	owner.Grave("POST /v1/secret:rotate", harness.Fields{"fingerprint": next.Fingerprint(), "recipient": next.Recipient()})
}

func logsIn(n *harness.Node, secret did.Secret) bool {
	proof := harness.JSONOf(harness.Fields{"proof": harness.Must(token.ProveSecret(secret, time.Now()))})
	return n.Rest("POST /v1/seats:owner", proof).Status != 403
}

func TestASecretIsRotatedNodeByNodeAndTheOldOneIsRefused(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 3)
	for _, n := range c.Nodes {
		n.Config.SecretFile = writeSecret(t, c.Secret)
	}
	owner := c.Found().EnrolledOwner()
	ada, script := owner.Enrol("ada", "").Login(), owner.Script("retrieve")
	old, oldFile, next := c.Secret, c.SecretFile, did.NewSecret()
	earlier := c.TakeBackup()

	// While a node is down, none is given the secret.
	c.Nodes[2].Close()
	announce(owner, next)
	owner.Expect(409, "not changing to that", "POST /v1/secret:deliver", harness.Fields{"secret": string(old.Text())})
	owner.Expect(200, `"under_way":true`, "POST /v1/secret:deliver", harness.Fields{"secret": string(next.Text())})
	has := func() (count int) {
		for _, n := range harness.Must(c.GetRotation(t.Context(), &cellwardv1.GetRotationRequest{})).Nodes {
			if !n.Knows {
				return -1
			} else if n.Fingerprint == next.Fingerprint() {
				count++
			}
		}
		return count
	}
	c.Nodes[2].Open()
	harness.Eventually(t, "all have heard, and none has it", func() bool { return has() == 0 })

	// Halfway, by hand: one takes it as it runs, and another as it starts. The cell outlasts a restart so.
	harness.Check(t, os.WriteFile(c.Nodes[0].Config.SecretFile, next.Text(), 0o600))
	harness.Eventually(t, "one has it", func() bool { return has() == 1 })
	c.Stop()
	harness.Check(t, os.WriteFile(c.Nodes[1].Config.SecretFile, next.Text(), 0o600))
	c.Start()
	for _, n := range c.Nodes {
		owner.Do("POST /v1/nodes:transfer", harness.Fields{"to": n.Config.Node})
		ada.Say("echo, halfway", "replied", "halfway")
	}

	owner.Do("POST /v1/secret:deliver", harness.Fields{"secret": string(next.Text())})
	harness.Eventually(t, "the owner's seat ends", func() bool {
		return owner.Node.Rest("GET /v1/cell", "", owner.Headers()...).Status == 401
	})
	script.Unseated()
	owner.RefusedAtLogin(owner.App.Code())
	leader := c.Nodes[len(c.Nodes)-1]
	ada.At(leader).Login().Say("echo, afterwards", "replied", "afterwards")
	for _, n := range c.Nodes {
		c.Want("whether each secret logs in", harness.List(logsIn(n, old), logsIn(n, next)), "[false true]")
	}
	retired := filepath.Join(c.Nodes[2].Config.Dir, "cell.secret.retired-"+old.Fingerprint()[:8])
	harness.Must(cell.Restore(earlier, t.TempDir(), retired))

	c.Secret, c.SecretFile = next, writeSecret(t, next)
	c.Seat = harness.Must(c.Login(t.Context(), next)).Token
	c.Client = c.NewClient(c.Seat, c.Nodes...)
	c.Want("the rows with the new secret", c.RowsWith(strings.TrimSpace(string(next.Text()))), "[]")
	later := c.TakeBackup()
	_, err := cell.Restore(later, t.TempDir(), oldFile)
	harness.WantWords(t, err, "wrong secret")
	for _, n := range c.Nodes {
		harness.Eventually(t, "the cluster port refuses the old secret", func() bool {
			_, _, err := cell.Init(t.Context(), n.Config.Cluster, oldFile)
			return err != nil && strings.Contains(err.Error(), "wrong secret")
		})
	}
	c.Stop()
	withOld := c.Nodes[0].Config
	withOld.SecretFile = oldFile
	_, err = cell.Open(t.Context(), withOld)
	harness.WantWords(t, err, "wrong secret")
	c.Restore(later)
	c.Want("restored", c.AskAndWait("echo, hello").Reply, "hello")
}

func TestARotationIsGivenUpByRotatingBack(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner, lost := c.EnrolledOwner(), did.NewSecret()
	same := harness.Fields{"fingerprint": c.Secret.Fingerprint(), "recipient": c.Secret.Recipient()}
	owner.Expect(409, "already", "POST /v1/secret:rotate", same)
	owner.Expect(400, "those of a secret", "POST /v1/secret:rotate", harness.Fields{"fingerprint": "abc"})
	announce(owner, lost)
	announce(owner, c.Secret)
	harness.Eventually(t, "it is over", func() bool {
		return owner.Node.Rest("GET /v1/cell", "", owner.Headers()...).Status == 401
	})
	c.Want("whether each secret logs in",
		harness.List(logsIn(owner.Node, c.Secret), logsIn(owner.Node, lost)), "[true false]")
}

func awaitFollower(owner *harness.Caller) {
	id := owner.Do("POST /v1/key:rotate", nil).Text("id")
	harness.Eventually(owner.Node.Cell.T, "the peer is known to follow", func() bool {
		return strings.Contains(owner.Do("GET /v1/holds/"+id+"/impact", nil).Body, "follows by itself")
	})
	owner.Do("POST /v1/holds/"+id+":cancel", nil)
}

func TestPeersReceiptsAndExportsFollowANewKey(t *testing.T) {
	t.Parallel()
	one, two := harness.PlanAgentCell(t, "one", 1, harness.Obey, ""), harness.PlanCell(t, "two", 1)
	one.Knows(two)
	two.Knows(one.Cell)
	one.Found()
	two.Found()
	owner, first := one.EnrolledOwner(), one.Status().Did
	one.WantEnd(one.File("librarian@two, remember that the safe is in the cellar"), "replied", "Noted")
	awaitFollower(owner)
	two.Cut("one")
	parked := one.File("echo@two, across the change")

	owner.Grave("POST /v1/key:rotate", nil)
	owner.Grave("POST /v1/key:rotate", nil)
	present := one.Status().Did
	two.Heal("one")
	one.WantEnd(parked, "replied", "across the change")
	one.WantEnd(one.File("librarian@two, where is the safe?"), "replied", "in the cellar")
	two.WantEnd(two.File("echo@one, and back"), "replied", "and back")
	p := two.Peer("one")
	two.Want("the pin",
		harness.List(p.Did != first, p.Did == present, p.Alarm, len(two.Facts("seam.refused"))), "[true true  0]")

	harness.Eventually(t, "an export verifies from the first key, and is cosigned", func() bool {
		_, report := verifiedExport(one.Cell, first)
		return string(report.DID) == present && report.Require(did.DID(two.Status().Did), false) == nil
	})
	one.AskAndWait("clerk, call bank/balance {}")
	var receipt struct {
		jwt.RegisteredClaims
		Lineage did.Lineage
	}
	harness.Check(t, did.DID(present).ReadJWT(one.Bank.Metas()[0]["cellward/receipt"].(string), &receipt))
	one.Want("the receipt leads from the first key",
		receipt.Lineage.Leads(did.DID(first), did.DID(receipt.Issuer)), "true")
	one.Want("the keys that are published",
		len(harness.Must(one.GetKeys(t.Context(), &cellwardv1.GetKeysRequest{})).Keys), "3")
}

func TestAPeerFollowsAStolenKeyOnlyByHand(t *testing.T) {
	t.Parallel()
	one, two := harness.NewPair(t, 1)
	owner, first := one.EnrolledOwner(), one.Status().Did
	one.WantEnd(one.File("librarian@two, remember that the safe is in the cellar"), "replied", "Noted")
	awaitFollower(owner)
	owner.Grave("POST /v1/key:rotate", harness.Fields{"stolen": true})
	owner.Unseated()
	one.Seat = harness.Must(one.Login(t.Context(), one.Secret)).Token
	one.Client = one.NewClient(one.Seat, one.Nodes...)
	present := one.Status().Did

	asked := one.File("librarian@two, where is the safe?")
	harness.Eventually(t, "two refuses the key", func() bool { return two.Peer("one").OfferedDid == present })
	two.Want("its pin", two.Peer("one").Did, first)
	export, _ := verifiedExport(one, present)
	_, err := audit.Verify(strings.NewReader(export), did.DID(first))
	harness.WantWords(t, err, "was stolen")
	one.Want("the keys that are published",
		len(harness.Must(one.GetKeys(t.Context(), &cellwardv1.GetKeysRequest{})).Keys), "1")

	two.Agree(two.AcceptPeer(t.Context(), &cellwardv1.AcceptPeerRequest{Name: "one", Did: present}))
	one.WantEnd(asked, "replied", "in the cellar")
}
