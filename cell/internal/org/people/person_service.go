package people

import (
	"context"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// errNotReplayed answers a repeat of a call that returned a secret.
var errNotReplayed = rpc.Conflict("this call took effect before, and its secret is never given twice; make it again with a new key")

// ListPeople implements cellwardv1.PersonServiceServer.
func (k *Keeper) ListPeople(ctx context.Context, req *cellwardv1.ListPeopleRequest) (*cellwardv1.ListPeopleResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListPeopleResponse{}
	return page, k.il.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.People, page.NextPageToken, err = rpc.PageRows(req, tx, persons.Scan, raftstore.Range{}, (*Person).key, func(p *Person) (*cellwardv1.Person, error) {
			if !call.Sees(p.Scope) {
				return nil, nil
			}
			return p.show(tx), nil
		})
		return err
	})
}

// DeclareMaster implements cellwardv1.PersonServiceServer.
func (k *Keeper) DeclareMaster(ctx context.Context, req *cellwardv1.DeclareMasterRequest) (*cellwardv1.Person, error) {
	return k.ask(ctx, k.declare, rpc.Name(req.Name))
}

// RevokePerson implements cellwardv1.PersonServiceServer.
func (k *Keeper) RevokePerson(ctx context.Context, req *cellwardv1.RevokePersonRequest) (*cellwardv1.Person, error) {
	return k.ask(ctx, k.expel, rpc.Name(req.Name))
}

func (k *Keeper) ask(ctx context.Context, deed *hold.Deed[who], name string) (*cellwardv1.Person, error) {
	return k.once(ctx, name, func(tx *raftstore.Tx, call *rpc.Call) (string, error) {
		a, err := deed.Begin(tx, call, who{name})
		return a.GetHoldId(), err
	})
}

// Leave implements cellwardv1.PersonServiceServer.
func (k *Keeper) Leave(ctx context.Context, _ *cellwardv1.LeaveRequest) (*cellwardv1.Person, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	return k.once(ctx, rpc.From(ctx).Caller(), func(tx *raftstore.Tx, call *rpc.Call) (string, error) {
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
func (k *Keeper) once(ctx context.Context, name string, effect func(*raftstore.Tx, *rpc.Call) (string, error)) (shown *cellwardv1.Person, err error) {
	call := rpc.From(ctx)
	err = k.il.Store.Update(ctx, func(tx *raftstore.Tx) error {
		holdID, err := call.Once(tx, func() (string, error) { return effect(tx, call) })
		if err == nil {
			shown = lookUp(tx, name).show(tx)
			shown.HoldId = holdID
		}
		return err
	})
	return shown, err
}
