package harness

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// An OutsideBody is an outside body with no SDK, at the REST doors. Its seat is its lease.
type OutsideBody struct {
	*Caller
	Key   *did.Key
	Terms Fields
}

// OutsideBody returns one that has a new key, and has yet to join.
func (c *Cell) OutsideBody(name string, tools ...string) *OutsideBody {
	key := did.NewKey()
	return &OutsideBody{&Caller{Node: c.Nodes[0], Name: name}, key, Fields{
		"name": name, "did": string(key.DID()), "about": "", "scope": "", "tools": append([]string{}, tools...),
		"expose": []string{},
	}}
}

// Proof returns a request to join, signed over a new challenge.
func (o *OutsideBody) Proof() Fields {
	challenge := o.Do("POST /v1/bodies:join", nil)
	req := maps.Clone(o.Terms)
	req["challenge"], req["cell"] = challenge.Text("challenge"), challenge.Text("cell_did")
	req["signature"] = o.Key.Sign("join/v1", Must(canon.Marshal(req)))
	delete(req, "cell")
	return req
}

// Join ends the test unless the door answers with a status.
func (o *OutsideBody) Join(status string) Answer {
	o.Node.Cell.T.Helper()
	a := o.Expect(200, `"status":"`+status+`"`, "POST /v1/bodies:join", o.Proof())
	if status == "admitted" {
		o.Seat = a.Text("lease")
	}
	return a
}

// Admitted joins with the owner's Yes.
func (o *OutsideBody) Admitted() *OutsideBody {
	o.Node.Cell.T.Helper()
	o.Node.Cell.Owner().Yes(o.Join("held").Text("hold_id"), "", "confirmed")
	o.Join("admitted")
	return o
}

// Take claims the body's next ask.
func (o *OutsideBody) Take() *cellwardv1.Task {
	o.Node.Cell.T.Helper()
	return Decode[cellwardv1.TakeWorkResponse](
		o.Expect(200, `"claim"`, "POST /v1/work:take", Fields{"wait": "20s"})).Task
}

// The doors at which an outside body begins.
const (
	JoinDoor = "POST /v1/bodies:join"
	TakeDoor = "POST /v1/work:take"
)

// Applied brings the cell to a manifest, with the owner's Yes.
func (c *Cell) Applied(manifest string, prune bool) {
	c.T.Helper()
	res, err := c.ApplyManifest(c.T.Context(), &cellwardv1.ApplyManifestRequest{Manifest: manifest, Prune: prune})
	c.Agree(res.GetHold(), err)
}

// Reply returns a request that ends a task, signed by the body's key.
func (o *OutsideBody) Reply(task *cellwardv1.Task, text string) Fields {
	statement := Must(canon.Marshal(Fields{
		"ask": task.Ask.Id, "reply_sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text))),
	}))
	return Fields{"claim": task.Claim, "reply": text, "signature": o.Key.Sign("reply/v1", statement)}
}

// Receive returns the next value from a channel, and ends the test if none comes.
func Receive[T any](t testing.TB, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(Patience):
		t.Fatal("timed out waiting for the body")
	}
	return v
}
