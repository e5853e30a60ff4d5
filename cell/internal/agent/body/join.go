package body

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const joinPurpose = "join/v1"

// What comes of a call at the join door.
const (
	joinChallenged = "challenged"
	joinHeld       = "held"
	joinAdmitted   = "admitted"
	joinRefused    = "refused"
)

var joinings = raftstore.NewTable("joining", func(j *Joining) raftstore.Key { return raftstore.Text(j.Terms) })

// An admission is all that a process outside asks to be.
type admission struct {
	Name   string   `json:"name"`
	DID    string   `json:"did"`
	About  string   `json:"about,omitempty"`
	Scope  string   `json:"scope,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	Expose []string `json:"expose,omitempty"`
}

// newChallenge returns a nonce that only this cell could have made, with its expiry in it.
func newChallenge(cell *identity.Cell, now time.Time) string {
	text := fmt.Sprintf("%d.%s", now.Add(challengeLife).Unix(), rpc.NewID())
	return text + "." + challengeMark(cell, text)
}

func challengeMark(cell *identity.Cell, text string) string {
	mac := hmac.New(sha256.New, cell.Key.Seed())
	mac.Write([]byte("cellward/challenge/v1\n" + text))
	return rpc.EncodeID(mac.Sum(nil))
}

// challengeExpiry returns the expiry of a challenge that this cell made.
func challengeExpiry(cell *identity.Cell, challenge string) (expires time.Time, ours bool) {
	parts := strings.Split(challenge, ".")
	if len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(challengeMark(cell, parts[0]+"."+parts[1]))) {
		return expires, false
	}
	seconds, err := strconv.ParseInt(parts[0], 10, 64)
	return time.Unix(seconds, 0), err == nil
}

// proves reports whether a request is signed, for this cell, by the key that it names.
func proves(cell *identity.Cell, req *cellwardv1.JoinRequest) bool {
	statement, err := canon.Marshal(map[string]any{
		"cell": string(cell.Key.DID()), "challenge": req.Challenge, "name": req.Name,
		"did": req.Did, "about": req.About, "scope": req.Scope,
		"tools": append([]string{}, req.Tools...), "expose": append([]string{}, req.Expose...),
	})
	return err == nil && did.DID(req.Did).Verify(joinPurpose, statement, req.Signature) == nil
}

// template returns what the body would be once admitted: what it is, and what it asks for besides.
func (m admission) template(tx *raftstore.Tx, cell *identity.Cell) (spec manifest.Member, err error) {
	if b := Find(tx, m.Name); b.IsActive() {
		spec = b.Spec()
	} else if b.IsLive() {
		return spec, rpc.Conflict("%s is rested; it can join when a person has restored it", m.Name)
	}
	if IsBuiltIn(m.Name) || spec.Mind != "" || spec.Prompt != "" || len(spec.Graph) > 0 {
		return spec, rpc.Conflict("%s is one of the cell's own bodies; join under another name", m.Name)
	}
	scope, err := cell.ParseScope(cmp.Or(m.Scope, spec.Scope, string(cell.Scope)))
	if err != nil {
		return spec, rpc.Invalid("scope: %v", err)
	}
	spec.Name, spec.Outside, spec.DID, spec.Scope, spec.About = m.Name, true,
		m.DID, string(scope), cmp.Or(spec.About, m.About)
	for _, tool := range m.Tools {
		if !manifest.Matches(spec.Tools, tool) {
			spec.Tools = append(spec.Tools, tool)
		}
	}
	for _, peer := range m.Expose {
		if !slices.Contains(spec.Expose, peer) && !slices.Contains(spec.Expose, "*") {
			spec.Expose = append(spec.Expose, peer)
		}
	}
	checked, err := manifest.Check(manifest.Manifest{Crew: []manifest.Member{spec}})
	if err != nil {
		return spec, rpc.Invalid("%v", err)
	}
	if checked.Crew[0].Name != m.Name {
		return spec, rpc.Invalid("name: %v", token.CheckName(m.Name))
	}
	if level.CheckStanding(tx, scope) != nil { // in words that tell a stranger of no other level
		return spec, rpc.Invalid("scope: the cell has no level %s", scope)
	}
	return checked.Crew[0], nil
}

// granted reports whether a body already is all that a template says, but for what it says of itself.
func (b *Body) granted(spec manifest.Member) bool {
	if !b.IsActive() {
		return false
	}
	is := b.Spec()
	return is.Outside && is.DID == spec.DID && is.Scope == spec.Scope &&
		len(is.Tools) == len(spec.Tools) && len(is.Expose) == len(spec.Expose)
}

func (r *Registry) admitDeed() *hold.Deed[admission] {
	return &hold.Deed[admission]{
		Kind: "body.admit",
		Weigh: func(tx *raftstore.Tx, m admission) (hold.Terms, error) {
			spec, err := m.template(tx, r.Cell())
			if err != nil {
				return hold.Terms{}, err
			}
			b := Find(tx, m.Name)
			if !b.IsActive() && len(slices.Collect(active(tx))) >= maxBodies {
				return hold.Terms{}, rpc.Conflict("the cell has %d bodies, which is the most that can join", maxBodies)
			}
			words := fmt.Sprintf("Admit the process with the key %s as body %s, at %s. Its tools: %s. "+
				"Peers that may ask it: %s.",
				m.DID, m.Name, spec.Scope, cmp.Or(strings.Join(spec.Tools, ", "), "none"),
				cmp.Or(strings.Join(spec.Expose, ", "), "none"))
			switch {
			case !b.IsActive():
			case !b.Spec().Outside:
				words += " It takes the place of the cell's own " + m.Name + ", whose unfinished asks fail."
			case b.Did != "" && b.Did != m.DID:
				words += " It takes the place of the key " + b.Did + ", and its asks."
			}
			scope := token.Scope(spec.Scope)
			terms := Placement{Spec: spec, Scope: scope, Prod: level.IsProd(tx, scope)}.Terms(tx, words)
			terms.Binding = record.Hash(words)
			terms.Approvers = r.Holds.People.Masters(tx) // a stranger has asked, so one who governs must agree
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, m admission) ([]*hold.Touch, error) {
			touches := []*hold.Touch{{
				Kind: "body", Name: m.Name, Words: "will read its asks, their sessions' turns and the notes up its path; " +
					"it says of itself “" + rpc.Brief(m.About, 200) + "”",
			}}
			for _, offer := range shelf.Offers(tx, m.Tools) {
				touches = append(touches, &hold.Touch{Kind: "tool", Name: offer.FullName(), Words: "is " + offer.Class()})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, m admission) error {
			spec, err := m.template(tx, r.Cell())
			if err != nil {
				return err
			}
			if err := r.Put(tx, on.Cause, spec); err != nil {
				return err
			}
			return on.Done(tx, "%s is of the crew.", m.Name)
		},
	}
}

// Join is the door at which a process asks to be a body. The challenge is the call's
// idempotency key, and a repeat gets a new challenge: a lease is never given twice.
func (r *Registry) Join(ctx context.Context, req *cellwardv1.JoinRequest) (*cellwardv1.JoinResponse, error) {
	call := *rpc.From(ctx)
	cell := r.Cell()
	res := &cellwardv1.JoinResponse{Status: joinChallenged, CellDid: string(cell.Key.DID()), CellLineage: cell.Lineage}
	defer func() { res.Challenge = newChallenge(cell, time.Now()) }()
	if len(req.Signature) == 0 {
		return res, nil
	}
	if proto.Size(req) > joinBytes {
		return nil, rpc.TooLarge("a body says at most %d KiB of itself when it joins", joinBytes>>10)
	}
	switch expires, ours := challengeExpiry(cell, req.Challenge); {
	case !ours || !proves(cell, req):
		return nil, rpc.ErrNotConfirmed
	case call.Began.After(expires): // an outage may have delayed it
		return res, nil
	}
	call.Key = req.Challenge
	var waiting *ask.Ask
	var version uint32
	_, err := rpc.Do(rpc.With(ctx, &call), r.Store, func(tx *raftstore.Tx) (_ string, err error) {
		version = Find(tx, req.Name).GetVersion()
		waiting, err = r.join(tx, admission{req.Name, req.Did, req.About, req.Scope, req.Tools, req.Expose}, call.From, res)
		return "", err
	})
	if err != nil || waiting == nil {
		return res, err
	}
	// a manifest may admit it too
	topics := []raftstore.Topic{ask.Topic(waiting.Seq), bodies.Row(raftstore.Text(req.Name))}
	return res, Await(ctx, r.Store, req.Wait, topics, func(tx *raftstore.Tx) (bool, error) {
		a, err := ask.Get(tx, waiting.Seq)
		if err == nil && (a.Ended() || Find(tx, req.Name).GetVersion() != version) {
			res.Status, res.HoldId = joinChallenged, "" // the next call is told what came of it
		}
		return res.Status == joinChallenged, err
	})
}

// join answers a proven key, and returns its ask if it must wait for a person.
func (r *Registry) join(tx *raftstore.Tx, m admission, from string, res *cellwardv1.JoinResponse) (*ask.Ask, error) {
	cell := r.Cell()
	spec, err := m.template(tx, cell)
	if err != nil {
		return nil, err
	}
	terms := record.Hash(fmt.Sprintf("%q", m))
	if b := Find(tx, m.Name); b.granted(spec) {
		return nil, b.lease(tx, cell, res)
	}
	var open []applicant
	for j := range joinings.Scan(tx, raftstore.Range{}) {
		a, err := ask.Get(tx, j.Ask)
		switch {
		case err != nil:
			return nil, err
		case j.Terms == terms && !a.Ended():
			res.Status, res.HoldId = joinHeld, a.HoldId
			return a, nil
		case !a.Ended():
			open = append(open, applicant{j, a})
		case a.Status == ask.Replied, tx.Now().Sub(time.Unix(0, a.EndedAt)) > challengeLife: // no process waits to hear of it
			joinings.Delete(tx, raftstore.Text(j.Terms))
		case j.Terms == terms:
			joinings.Delete(tx, raftstore.Text(j.Terms))
			res.Status, res.Why = joinRefused, "hold "+a.HoldId+" closed without a Yes"
			return nil, nil
		}
	}
	if err := r.makePlace(tx, open, from); err != nil {
		return nil, err
	}
	joiner := principal.Principal{Kind: principal.Body, Name: m.DID}
	a, err := r.Asks.Begin(tx, joiner, ask.Objective, token.Scope(spec.Scope), "join as "+m.Name)
	if err == nil {
		err = r.admitting.Ask(tx, a, m)
	}
	if err != nil {
		return nil, err
	}
	joinings.Put(tx, &Joining{Terms: terms, Ask: a.Seq, From: from})
	res.Status, res.HoldId = joinHeld, a.HoldId
	return a, nil
}
