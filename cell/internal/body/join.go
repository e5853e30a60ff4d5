package body

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/level"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/cell/internal/shelf"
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
func newChallenge(cell *self.Cell, now time.Time) string {
	text := fmt.Sprintf("%d.%s", now.Add(challengeLife).Unix(), door.NewID())
	return text + "." + challengeMark(cell, text)
}

func challengeMark(cell *self.Cell, text string) string {
	mac := hmac.New(sha256.New, cell.Key.Seed())
	mac.Write([]byte("cellward/challenge/v1\n" + text))
	return door.EncodeID(mac.Sum(nil))
}

// proves reports whether a request is signed by the key that it names, over a live challenge of this cell's.
func proves(cell *self.Cell, req *cellwardv1.JoinRequest, now time.Time) bool {
	parts := strings.Split(req.Challenge, ".")
	expires, _ := strconv.ParseInt(parts[0], 10, 64)
	if len(parts) != 3 || now.Unix() > expires || !hmac.Equal([]byte(parts[2]), []byte(challengeMark(cell, parts[0]+"."+parts[1]))) {
		return false
	}
	statement, err := canon.Marshal(map[string]any{
		"cell": string(cell.Key.DID()), "challenge": req.Challenge, "name": req.Name, "did": req.Did, "about": req.About, "scope": req.Scope,
		"tools": append([]string{}, req.Tools...), "expose": append([]string{}, req.Expose...),
	})
	return err == nil && did.DID(req.Did).Verify(joinPurpose, statement, req.Signature) == nil
}

// template returns what the body would be once admitted: what it is, and what it asks for besides.
func (m admission) template(tx *raftstore.Tx, cell *self.Cell) (spec manifest.Member, err error) {
	if b := Find(tx, m.Name); b.Stands() {
		spec = b.Spec()
	}
	if IsBuiltIn(m.Name) || spec.Mind != "" || spec.Prompt != "" || len(spec.Graph) > 0 {
		return spec, door.Conflict("%s is one of the cell's own bodies; join under another name", m.Name)
	}
	scope, err := cell.ParseScope(cmp.Or(m.Scope, spec.Scope, string(cell.Scope)))
	if err != nil {
		return spec, door.Invalid("scope: %v", err)
	}
	spec.Name, spec.Outside, spec.DID, spec.Scope, spec.About = m.Name, true, m.DID, string(scope), cmp.Or(spec.About, m.About)
	for _, tool := range m.Tools {
		if !manifest.Matches(spec.Tools, tool) {
			spec.Tools = append(spec.Tools, tool)
		}
	}
	for _, peer := range m.Expose {
		if !slices.Contains(spec.Expose, peer) {
			spec.Expose = append(spec.Expose, peer)
		}
	}
	checked, err := manifest.Check(manifest.Manifest{Crew: []manifest.Member{spec}})
	if err != nil {
		return spec, door.Invalid("%v", err)
	}
	if checked.Crew[0].Name != m.Name {
		return spec, door.Invalid("name: %v", token.CheckName(m.Name))
	}
	return checked.Crew[0], level.CheckStanding(tx, scope)
}

// granted reports whether a body already is all that a template says, but for what it says of itself.
func (b *Body) granted(spec manifest.Member) bool {
	if !b.Stands() {
		return false
	}
	is := b.Spec()
	return is.Outside && is.DID == spec.DID && is.Scope == spec.Scope && len(is.Tools) == len(spec.Tools) && len(is.Expose) == len(spec.Expose)
}

func (c *Crew) admitDeed() hold.Deed[admission] {
	return hold.Deed[admission]{
		Kind: "body.admit",
		Weigh: func(tx *raftstore.Tx, m admission) (hold.Terms, error) {
			spec, err := m.template(tx, c.Desk.Self.Cell())
			if err != nil {
				return hold.Terms{}, err
			}
			b := Find(tx, m.Name)
			if b == nil && len(slices.Collect(Standing(tx))) >= maxBodies {
				return hold.Terms{}, door.Conflict("the cell has %d bodies, which is the most that can join", maxBodies)
			}
			words := fmt.Sprintf("Admit the process with the key %s as body %s, at %s. Its tools: %s. Peers that may ask it: %s.",
				m.DID, m.Name, spec.Scope, cmp.Or(strings.Join(spec.Tools, ", "), "none"), cmp.Or(strings.Join(spec.Expose, ", "), "none"))
			if b.Stands() && b.Did != "" && b.Did != m.DID {
				words += " It takes the place of the key " + b.Did + ", and its asks."
			}
			return hold.Terms{Class: hold.Consequential, Scope: token.Scope(spec.Scope), Words: words, Binding: record.Hash(words), Approvers: c.il.People.Masters(tx)}, nil
		},
		Impact: func(tx *raftstore.Tx, m admission) ([]*hold.Touch, error) {
			touches := []*hold.Touch{{Kind: "body", Name: m.Name, Words: "will read its asks, their sessions' turns and the notes up its path; it says of itself “" + door.Brief(m.About, 200) + "”"}}
			for _, offer := range shelf.Offers(tx, m.Tools) {
				touches = append(touches, &hold.Touch{Kind: "tool", Name: offer.FullName(), Words: "is " + offer.Class()})
			}
			return touches, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, m admission) error {
			spec, err := m.template(tx, c.Desk.Self.Cell())
			if err != nil {
				return err
			}
			return errors.Join(c.Put(tx, on.Cause, spec), on.Done(tx, "%s is of the crew.", m.Name))
		},
	}
}

// Join implements cellwardv1.WorkServiceServer. The challenge is the call's
// idempotency key, and a repeat gets a new challenge: a lease is never given twice.
func (s *WorkService) Join(ctx context.Context, req *cellwardv1.JoinRequest) (*cellwardv1.JoinResponse, error) {
	c, call := s.Crew, *door.From(ctx)
	cell := c.Desk.Self.Cell()
	res := &cellwardv1.JoinResponse{Status: joinChallenged, CellDid: string(cell.Key.DID())}
	defer func() { res.Challenge = newChallenge(cell, time.Now()) }()
	if len(req.Signature) == 0 {
		return res, nil
	}
	if proto.Size(req) > joinBytes {
		return nil, door.TooLarge("a body says at most %d KiB of itself when it joins", joinBytes>>10)
	}
	if call.Key = req.Challenge; !proves(cell, req, call.Began) {
		return nil, door.ErrNotConfirmed
	}
	var waiting *ask.Ask
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, err := call.Once(tx, func() (_ string, err error) {
			waiting, err = c.join(tx, admission{req.Name, req.Did, req.About, req.Scope, req.Tools, req.Expose}, res)
			return "", err
		})
		return err
	})
	if err != nil || waiting == nil {
		return res, err
	}
	return res, await(ctx, c.Store, req.Wait, []raftstore.Topic{ask.Topic(waiting.Seq)}, func(tx *raftstore.Tx) (bool, error) {
		a, err := ask.Get(tx, waiting.Seq)
		if err == nil && a.Ended() {
			res.Status = joinChallenged // the next call is told how it ended
		}
		return res.Status == joinChallenged, err
	})
}

// join answers a proven key, and returns its ask if it must wait for a person.
func (c *Crew) join(tx *raftstore.Tx, m admission, res *cellwardv1.JoinResponse) (*ask.Ask, error) {
	cell := c.Desk.Self.Cell()
	spec, err := m.template(tx, cell)
	if err != nil {
		return nil, err
	}
	terms := record.Hash(fmt.Sprintf("%q", m))
	if b := Find(tx, m.Name); b.granted(spec) {
		joinings.Delete(tx, raftstore.Text(terms))
		return nil, b.lease(tx, cell, res)
	}
	open := 0
	for j := range joinings.Scan(tx, raftstore.Range{}) {
		a, err := ask.Get(tx, j.Ask)
		switch {
		case err != nil:
			return nil, err
		case j.Terms == terms && !a.Ended():
			res.Status, res.HoldId = joinHeld, a.HoldId
			return a, nil
		case j.Terms == terms && a.Status != ask.Replied:
			joinings.Delete(tx, raftstore.Text(j.Terms))
			res.Status, res.Why = joinRefused, "the cell's people did not admit it"
			return nil, nil
		case !a.Ended():
			open++
		case tx.Now().Sub(time.Unix(0, a.EndedAt)) > challengeLife: // its process has had time to hear
			joinings.Delete(tx, raftstore.Text(j.Terms))
		}
	}
	if open >= maxJoining {
		return nil, door.Full("%d bodies already wait to be admitted; try again when the cell's people have answered them", maxJoining)
	}
	a, err := c.Desk.Begin(tx, ask.Asker{Name: m.DID}, ask.Objective, token.Scope(spec.Scope), "join as "+m.Name)
	if err == nil {
		err = c.admitting.Ask(tx, a, m)
	}
	if err != nil {
		return nil, err
	}
	joinings.Put(tx, &Joining{Terms: terms, Ask: a.Seq})
	res.Status, res.HoldId = joinHeld, a.HoldId
	return a, nil
}

// lease issues the body's token. It has no grant, so it opens only the doors for
// leases, and those check that the body still has this key.
func (b *Body) lease(tx *raftstore.Tx, cell *self.Cell, res *cellwardv1.JoinResponse) (err error) {
	expires := tx.Now().Add(leaseLife).Truncate(time.Second)
	id := strconv.FormatUint(cell.Epoch, 10) + door.ScriptMark + door.NewID() + leaseMark + b.Name
	if res.Lease, err = token.Issue(cell.Key, token.Claims{ID: id, Subject: b.Did, Audience: token.Scope(b.Scope), Expires: expires}); err != nil {
		return err
	}
	res.Status, res.ExpiresAt = joinAdmitted, timestamppb.New(expires)
	cause := record.UpkeepOf(cell)
	cause.Scope, cause.Chain = b.Scope, cell.Chain(b.Did)
	return cause.Append(tx, "body.leased", b.Ref(), record.Subject{"id": id, "expires_at": expires.UTC().Format(time.RFC3339)})
}

// leaseMark comes before the body's name in the id of its lease.
const leaseMark = "/"

// lessee returns the body whose lease a call bears.
func lessee(tx *raftstore.Tx, call *door.Call) (*Body, error) {
	_, name, _ := strings.Cut(call.Seat.ID, leaseMark)
	b := Find(tx, name)
	if !b.Stands() || b.Did != call.Seat.Subject {
		return nil, door.ErrNotSeated
	}
	return b, nil
}
