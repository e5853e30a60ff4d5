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
var errNotReplayed = rpc.Conflict("this call took effect before, and its secret is never given twice; " +
	"make it again with a new key")

// ListPeople implements cellwardv1.PersonServiceServer.
func (s *Service) ListPeople(
	ctx context.Context, req *cellwardv1.ListPeopleRequest,
) (*cellwardv1.ListPeopleResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListPeopleResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.People, page.NextPageToken, err = rpc.PageRows(req, tx, persons.Scan, raftstore.Range{},
			(*Person).key, func(p *Person) (*cellwardv1.Person, error) {
				if !call.Sees(p.Scope) {
					return nil, nil
				}
				return p.show(tx), nil
			})
		return err
	})
}

// DeclareMaster implements cellwardv1.PersonServiceServer.
func (s *Service) DeclareMaster(ctx context.Context, req *cellwardv1.DeclareMasterRequest) (*cellwardv1.Person, error) {
	return s.ask(ctx, s.declare, rpc.Name(req.Name))
}

// RevokePerson implements cellwardv1.PersonServiceServer.
func (s *Service) RevokePerson(ctx context.Context, req *cellwardv1.RevokePersonRequest) (*cellwardv1.Person, error) {
	return s.ask(ctx, s.revoke, rpc.Name(req.Name))
}

func (s *Service) ask(ctx context.Context, deed *hold.Deed[who], name string) (*cellwardv1.Person, error) {
	return s.once(ctx, name, func(tx *raftstore.Tx, call *rpc.Call) (string, error) {
		a, err := deed.Begin(tx, call, who{name})
		return a.GetHoldId(), err
	})
}

// Leave implements cellwardv1.PersonServiceServer.
func (s *Service) Leave(ctx context.Context, _ *cellwardv1.LeaveRequest) (*cellwardv1.Person, error) {
	if !rpc.From(ctx).InPerson() {
		return nil, rpc.ErrNotConfirmed
	}
	return s.once(ctx, rpc.From(ctx).Caller(), func(tx *raftstore.Tx, call *rpc.Call) (string, error) {
		p, err := findMember(tx, call.Caller())
		if err != nil {
			return "", err
		}
		if p.Role == Owner {
			return "", errOwnerStays
		}
		return "", s.remove(tx, record.DirectCause(tx, s.Cell(), call.Who(), p.ref(), "leave the cell"), p, left)
	})
}

// once runs effect for the first call with its key, and returns the person with
// the hold that effect names.
func (s *Service) once(
	ctx context.Context, name string, effect func(*raftstore.Tx, *rpc.Call) (string, error),
) (*cellwardv1.Person, error) {
	change := func(tx *raftstore.Tx) (string, error) { return effect(tx, rpc.From(ctx)) }
	return rpc.DoAndShow(ctx, s.Store, change, func(tx *raftstore.Tx, holdID string) (*cellwardv1.Person, error) {
		shown := lookUp(tx, name).show(tx)
		shown.HoldId = holdID
		return shown, nil
	})
}
