package law

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// receiptOf verifies a call's receipt with the key that the cell serves to anyone.
func receiptOf(t *testing.T, c *harness.Cell, meta map[string]any) jwt.MapClaims {
	var set struct{ Keys []struct{ Kid, X string } }
	harness.Check(t, json.Unmarshal([]byte(c.Nodes[0].Rest("GET /.well-known/jwks.json", "").Body), &set))
	key := func(*jwt.Token) (any, error) {
		return ed25519.PublicKey(harness.Must(base64.RawURLEncoding.DecodeString(set.Keys[0].X))), nil
	}
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(meta["cellward/receipt"].(string), claims, key,
		jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithIssuer(set.Keys[0].Kid), jwt.WithExpirationRequired())
	harness.Check(t, err)
	return claims
}

func TestEveryTryOfACallHasOneJTIAndEachCallItsOwn(t *testing.T) {
	t.Parallel()
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	release := c.StallPayments()
	c.Found()
	a := c.File("clerk, " + harness.Pay("acme") + "\n" + harness.Pay("acme"))
	first := c.NextHold(a, "open")
	c.Agree(first, nil)
	c.AwaitPayments(1)
	c.Stop()
	release()
	c.Start()
	retry := c.Resolve(c.NextHold(a, "unknown"), "retry").RetryId
	second := c.NextHold(a, "open", first, &cellwardv1.Hold{Id: retry})
	c.Agree(second, nil)
	c.WantEnd(a, "replied", "done")

	var ids, holds []string
	for _, meta := range c.Bank.Metas() {
		claims := receiptOf(t, c.Cell, meta)
		ids, holds = append(ids, claims["jti"].(string)), append(holds, claims["hold_id"].(string))
		c.Want("a receipt", harness.List(claims["iss"], claims["tool"], claims["arguments_sha256"], claims["confirmed_by"]),
			"["+c.Status().Did+" bank/pay "+first.Digest+" [owner]]")
		c.Want("the text beside it", meta["cellward/arguments"], first.Arguments)
	}
	c.Want("their holds", strings.Join(holds, " "), first.Id+" "+retry+" "+second.Id)
	c.Want("the same jti", harness.List(ids[0] == ids[1], ids[1] == ids[2]), "[true false]")

	// This bank is not declared idempotent, so the retry may be a payment of its own.
	var listed []string
	for _, call := range harness.Must(c.ListCalls(t.Context(), &cellwardv1.ListCallsRequest{})).Calls {
		listed = append(listed, call.Id+" "+call.Outcome)
	}
	c.Want("the calls", strings.Join(listed, ", "), ids[2]+" ran, "+ids[0]+"."+retry+" ran, "+ids[0]+" unknown")
}
