package conformance

import (
	"maps"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// An outsider is an outside body with no SDK, at the REST doors. Its seat is its lease.
type outsider struct {
	*caller
	key   *did.Key
	terms fields
}

func (c *testCell) outsider(name string, tools ...string) *outsider {
	key := did.NewKey()
	return &outsider{&caller{node: c.nodes[0], name: name}, key, fields{
		"name": name, "did": string(key.DID()), "about": "", "scope": "", "tools": append([]string{}, tools...), "expose": []string{},
	}}
}

// proof returns a request to join, signed over a new challenge.
func (o *outsider) proof() fields {
	challenge := o.do("POST /v1/bodies:join", nil)
	req := maps.Clone(o.terms)
	req["challenge"], req["cell"] = challenge.text("challenge"), challenge.text("cell_did")
	req["signature"] = o.key.Sign("join/v1", must(canon.Marshal(req)))
	delete(req, "cell")
	return req
}

// join ends the test unless the door answers with a status.
func (o *outsider) join(status string) answer {
	o.node.cell.t.Helper()
	a := o.expect(200, `"status":"`+status+`"`, "POST /v1/bodies:join", o.proof())
	if status == "admitted" {
		o.seat = a.text("lease")
	}
	return a
}

// admitted joins with the owner's Yes.
func (o *outsider) admitted() *outsider {
	o.node.cell.t.Helper()
	o.node.cell.owner().yes(o.join("held").text("hold_id"), "", "confirmed")
	o.join("admitted")
	return o
}

func (o *outsider) take() *cellwardv1.Task {
	o.node.cell.t.Helper()
	return decode[cellwardv1.TakeWorkResponse](o.expect(200, `"claim"`, "POST /v1/work:take", fields{"wait": "20s"})).Task
}
