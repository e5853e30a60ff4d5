package people

import (
	"cmp"
	"context"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// errNotReplayed answers a repeat of a call that returned a secret.
var errNotReplayed = door.Conflict("this call took effect before, and its secret is never given twice; make it again with a new key")

// EnrollPerson implements cellwardv1.PersonServiceServer. No script may call it,
// or it could enrol a person of its own and say Yes as them.
func (k *Keeper) EnrollPerson(ctx context.Context, req *cellwardv1.EnrollPersonRequest) (shown *cellwardv1.Enrolment, err error) {
	call, name := door.From(ctx), door.Name(req.Name)
	if !call.InPerson() {
		return nil, door.ErrNotConfirmed
	}
	if err := token.CheckName(name); err != nil {
		return nil, door.Invalid("name: %v", err)
	}
	if name == Operator || ask.IsOffice(name) {
		return nil, door.Invalid("the name %s is the kernel's own; choose another", name)
	}
	if req.Proof != "" {
		proven := *call
		if proven.Key, err = k.secret.Check(req.Proof, call.Began); err != nil {
			return nil, door.ErrNotConfirmed
		}
		proven.Seat = nil // a proof works once, at whichever door
		call = &proven
	}
	err = k.il.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, err := call.Once(tx, func() (_ string, err error) {
			shown, err = k.enroll(tx, door.From(ctx), name, req)
			return "", err
		})
		if err == nil && shown == nil {
			return errNotReplayed
		}
		return err
	})
	return shown, err
}

func (k *Keeper) enroll(tx *raftstore.Tx, call *door.Call, name string, req *cellwardv1.EnrollPersonRequest) (*cellwardv1.Enrolment, error) {
	cell, p := k.il.Desk.Self.Cell(), lookUp(tx, name)
	// The secret opens every authenticator in a backup anyway. Without this, one of two
	// masters who lost theirs could never be replaced, since that takes both.
	if req.Proof != "" && !p.governs() {
		return nil, door.ErrNotConfirmed
	}
	scope, err := k.il.Desk.Level(tx, cell.Scope, cmp.Or(req.Scope, p.GetScope()))
	if err != nil {
		return nil, err
	}
	if p.governs() && scope != cell.Scope {
		return nil, door.Invalid("%s governs the whole cell, and cannot be confined to %s", name, scope)
	}
	uri, sealed, err := newAuthenticator(cell, name)
	if err != nil {
		return nil, err
	}
	shown := &cellwardv1.Enrolment{Name: name, OtpauthUri: uri}
	if p == nil {
		p = &Person{Name: name, Role: person, Status: unenrolled}
	}
	if p.Status == unenrolled || req.Proof != "" {
		by := call.Who()
		if req.Proof != "" {
			by = append(by, "the cell's secret")
		}
		return shown, p.enrol(tx, record.Direct(tx, cell, by, p.ref(), "enrol "+name), scope, sealed)
	}
	p.SealedNext = sealed
	persons.Put(tx, p)
	a, err := k.reenrol.Begin(tx, call, reenrolment{name, scope, record.Hash(sealed)})
	shown.HoldId = a.GetHoldId()
	return shown, err
}

// ListPeople implements cellwardv1.PersonServiceServer.
func (k *Keeper) ListPeople(ctx context.Context, req *cellwardv1.ListPeopleRequest) (*cellwardv1.ListPeopleResponse, error) {
	call, page := door.From(ctx), &cellwardv1.ListPeopleResponse{}
	return page, k.il.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.People, page.NextPageToken, err = door.PageRows(req, tx, persons.Scan, raftstore.Range{}, (*Person).key, func(p *Person) (*cellwardv1.Person, error) {
			if !call.Sees(p.Scope) {
				return nil, nil
			}
			return p.show(tx.Now()), nil
		})
		return err
	})
}

// DeclareMaster implements cellwardv1.PersonServiceServer.
func (k *Keeper) DeclareMaster(ctx context.Context, req *cellwardv1.DeclareMasterRequest) (*cellwardv1.Person, error) {
	return k.ask(ctx, k.declare, door.Name(req.Name))
}

// RevokePerson implements cellwardv1.PersonServiceServer.
func (k *Keeper) RevokePerson(ctx context.Context, req *cellwardv1.RevokePersonRequest) (*cellwardv1.Person, error) {
	return k.ask(ctx, k.expel, door.Name(req.Name))
}

func (k *Keeper) ask(ctx context.Context, deed *hold.Deed[who], name string) (*cellwardv1.Person, error) {
	return k.once(ctx, name, func(tx *raftstore.Tx, call *door.Call) (string, error) {
		a, err := deed.Begin(tx, call, who{name})
		return a.GetHoldId(), err
	})
}

// Leave implements cellwardv1.PersonServiceServer.
func (k *Keeper) Leave(ctx context.Context, _ *cellwardv1.LeaveRequest) (*cellwardv1.Person, error) {
	if !door.From(ctx).InPerson() {
		return nil, door.ErrNotConfirmed
	}
	return k.once(ctx, door.From(ctx).Caller(), func(tx *raftstore.Tx, call *door.Call) (string, error) {
		p, err := standing(tx, call.Caller())
		if err != nil {
			return "", err
		}
		if p.Role == Owner {
			return "", errOwnerStays
		}
		return "", k.part(tx, record.Direct(tx, k.il.Desk.Self.Cell(), call.Who(), p.ref(), "leave the cell"), p, left)
	})
}

// once runs effect for the first call with its key, and returns the person with
// the hold that effect names.
func (k *Keeper) once(ctx context.Context, name string, effect func(*raftstore.Tx, *door.Call) (string, error)) (shown *cellwardv1.Person, err error) {
	call := door.From(ctx)
	err = k.il.Store.Update(ctx, func(tx *raftstore.Tx) error {
		holdID, err := call.Once(tx, func() (string, error) { return effect(tx, call) })
		if err == nil {
			shown = lookUp(tx, name).show(tx.Now())
			shown.HoldId = holdID
		}
		return err
	})
	return shown, err
}
