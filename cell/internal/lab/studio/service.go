package studio

import (
	"context"
	"strconv"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

func audience(ctx context.Context) token.Scope { return rpc.From(ctx).Seat.Audience }

// PutDraft implements cellwardv1.StudioServiceServer. Each world is loaded first, so
// that a fault in one is the author's to hear of and not the experiment's.
func (s *Service) PutDraft(ctx context.Context, req *cellwardv1.PutDraftRequest) (*cellwardv1.Draft, error) {
	k, err := readProposal(req.Template, req.Files)
	if err != nil {
		return nil, err
	}
	k.base = req.BaseRevision
	var at token.Scope
	var texts []string
	err = s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		if at, err = s.Asks.Level(tx, audience(ctx), req.Scope); err == nil {
			texts, err = k.check(tx, at)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, w := range k.Worlds {
		_, err := s.worlds.Prepare(ctx, worldRequest(w, texts[i], k.Name, int64(w.Seeds[0])))
		if why, refused := rpc.Refusal(err); refused {
			return nil, rpc.Invalid("worlds[%d], %s: %s", i, rpc.Quote(w.File), why)
		} else if err != nil {
			return nil, err
		}
	}

	call := rpc.From(ctx)
	put := func(tx *raftstore.Tx) (string, error) {
		cause := record.DirectCause(tx, s.Cell(), call.Who(), draftRef(k.Name), "draft "+k.Name)
		d, err := k.put(tx, cause, call.Caller(), at)
		return strconv.FormatUint(uint64(d.GetRevision()), 10), err
	}
	return rpc.DoAndShow(ctx, s.Store, put, func(tx *raftstore.Tx, revision string) (*cellwardv1.Draft, error) {
		n, _ := strconv.ParseUint(revision, 10, 32) // as it was just written
		d, err := findDraft(tx, at, k.Name, uint32(n))
		if err != nil {
			return nil, err
		}
		return d.show(tx, true), nil
	})
}

// ListDrafts implements cellwardv1.StudioServiceServer.
func (s *Service) ListDrafts(
	ctx context.Context, req *cellwardv1.ListDraftsRequest,
) (*cellwardv1.ListDraftsResponse, error) {
	page := &cellwardv1.ListDraftsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Drafts, page.NextPageToken, err = rpc.PageRows(req, tx, benches.Scan, raftstore.Range{},
			(*Bench).key, func(b *Bench) (shown *cellwardv1.Draft, _ error) {
				if d, err := findDraft(tx, audience(ctx), b.Name, 0); err == nil {
					shown = d.show(tx, false)
				}
				return shown, nil
			})
		return err
	})
}

// GetDraft implements cellwardv1.StudioServiceServer.
func (s *Service) GetDraft(ctx context.Context, req *cellwardv1.GetDraftRequest) (shown *cellwardv1.Draft, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		d, err := findTemplate(tx, audience(ctx), rpc.Name(req.Name), req.Revision)
		if err == nil {
			shown = d.show(tx, true)
		}
		return err
	})
	return shown, err
}

// DiscardDraft implements cellwardv1.StudioServiceServer.
func (s *Service) DiscardDraft(
	ctx context.Context, req *cellwardv1.DiscardDraftRequest,
) (*cellwardv1.DiscardDraftResponse, error) {
	call, name := rpc.From(ctx), rpc.Name(req.Name)
	_, err := rpc.Do(ctx, s.Store, func(tx *raftstore.Tx) (string, error) {
		if _, err := findDraft(tx, audience(ctx), name, 0); err != nil {
			return "", err
		}
		cause := record.DirectCause(tx, s.Cell(), call.Who(), draftRef(name), "discard the draft of "+name)
		return "", s.discard(tx, cause, name)
	})
	return &cellwardv1.DiscardDraftResponse{}, err
}

// PutToWork implements cellwardv1.StudioServiceServer.
func (s *Service) PutToWork(ctx context.Context, req *cellwardv1.PutToWorkRequest) (*cellwardv1.Hold, error) {
	return s.cutting.AtDoor(ctx, func(tx *raftstore.Tx) (cut, error) {
		return newCut(tx, audience(ctx), rpc.Name(req.Name), req.Revision)
	})
}

// ListExperiments implements cellwardv1.StudioServiceServer.
func (s *Service) ListExperiments(
	ctx context.Context, req *cellwardv1.ListExperimentsRequest,
) (*cellwardv1.ListExperimentsResponse, error) {
	page, scan, r := &cellwardv1.ListExperimentsResponse{}, experiments.Scan, raftstore.Range{Reverse: true}
	if req.Body != "" {
		scan, r.Prefix = byBody.Scan, raftstore.Text(rpc.Name(req.Body))
	}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Experiments, page.NextPageToken, err = rpc.PageRows(req, tx, scan, r, (*Experiment).key,
			func(e *Experiment) (*cellwardv1.Experiment, error) {
				if !rpc.From(ctx).Sees(e.Scope) {
					return nil, nil
				}
				return e.show(tx, false)
			})
		return err
	})
}

// GetExperiment implements cellwardv1.StudioServiceServer.
func (s *Service) GetExperiment(
	ctx context.Context, req *cellwardv1.GetExperimentRequest,
) (shown *cellwardv1.Experiment, err error) {
	call := rpc.From(ctx)
	var e *Experiment
	look := func(tx *raftstore.Tx) (err error) {
		e = findExperiment(tx, req.Id)
		if e == nil || !call.Sees(e.Scope) {
			return rpc.Missing("there is no experiment %s in this cell", rpc.Quote(req.Id))
		}
		shown, err = e.show(tx, true)
		return err
	}
	if err := s.Store.View(ctx, look); err != nil || req.Wait.AsDuration() <= 0 {
		return shown, err
	}
	err = wait.UntilOr(ctx, s.Store, call.Began.Add(req.Wait.AsDuration()), func(tx *raftstore.Tx) (bool, error) {
		return findExperiment(tx, req.Id).Status != running, nil
	}, experiments.Row(e.key()))
	if err == nil {
		err = s.Store.Peek(look)
	}
	return shown, err
}

// RunHarness implements cellwardv1.StudioServiceServer.
func (s *Service) RunHarness(ctx context.Context, req *cellwardv1.RunHarnessRequest) (*cellwardv1.Experiment, error) {
	call := rpc.From(ctx)
	begin := func(tx *raftstore.Tx) (string, error) {
		e, err := newHarness(tx, audience(ctx), rpc.Name(req.Name))
		if err != nil {
			return "", err
		}
		a, err := s.Asks.Begin(tx, call.Principal(), ask.Thought, token.Scope(e.Scope), "run the harness for "+e.Body)
		if err != nil {
			return "", err
		}
		return a.Id, s.beginHarness(tx, a, e)
	}
	return rpc.DoAndShow(ctx, s.Store, begin, func(tx *raftstore.Tx, id string) (*cellwardv1.Experiment, error) {
		return findExperiment(tx, id).show(tx, true)
	})
}

// ListVersions implements cellwardv1.StudioServiceServer.
func (s *Service) ListVersions(
	ctx context.Context, req *cellwardv1.ListVersionsRequest,
) (*cellwardv1.ListVersionsResponse, error) {
	page, name := &cellwardv1.ListVersionsResponse{}, rpc.Name(req.Name)
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		if at := home(tx, name); at == "" || !audience(ctx).Contains(at) {
			return rpc.Missing("there is no agent named %s", rpc.Quote(name))
		}
		key := func(v *body.Version) raftstore.Key { return raftstore.Num(uint64(v.N)) }
		stands := standing(tx, name).GetN()
		page.Versions, page.NextPageToken, err = rpc.PageRows(req, tx, body.Versions,
			raftstore.Range{Prefix: raftstore.Text(name), Reverse: true}, key,
			func(v *body.Version) (*cellwardv1.BodyVersion, error) {
				return &cellwardv1.BodyVersion{
					Version: v.N, By: v.By, At: rpc.Time(v.At), Stands: v.N == stands, Stood: v.Stood,
					Template: showTemplate(v.Spec(), true),
				}, nil
			})
		return err
	})
}

// PromoteBody implements cellwardv1.StudioServiceServer.
func (s *Service) PromoteBody(ctx context.Context, req *cellwardv1.PromoteBodyRequest) (*cellwardv1.Hold, error) {
	return s.placing.AtDoor(ctx, func(tx *raftstore.Tx) (m placement, err error) {
		var to token.Scope
		if req.Scope != "" {
			if to, err = s.Asks.Level(tx, audience(ctx), req.Scope); err != nil {
				return m, err
			}
		}
		return s.newPromotion(tx, audience(ctx), rpc.Name(req.Name), to)
	})
}

// RestoreBody implements cellwardv1.StudioServiceServer.
func (s *Service) RestoreBody(ctx context.Context, req *cellwardv1.RestoreBodyRequest) (*cellwardv1.Hold, error) {
	return s.placing.AtDoor(ctx, func(tx *raftstore.Tx) (placement, error) {
		return newRestoring(tx, audience(ctx), rpc.Name(req.Name))
	})
}

// ReturnBody implements cellwardv1.StudioServiceServer.
func (s *Service) ReturnBody(ctx context.Context, req *cellwardv1.ReturnBodyRequest) (*cellwardv1.Hold, error) {
	return s.placing.AtDoor(ctx, func(tx *raftstore.Tx) (placement, error) {
		return newReturn(tx, audience(ctx), rpc.Name(req.Name), req.Version)
	})
}

// RestBody implements cellwardv1.StudioServiceServer.
func (s *Service) RestBody(ctx context.Context, req *cellwardv1.RestBodyRequest) (*cellwardv1.Hold, error) {
	return s.withdrawAtDoor(ctx, req.Name, body.Rested)
}

// DecommissionBody implements cellwardv1.StudioServiceServer.
func (s *Service) DecommissionBody(
	ctx context.Context, req *cellwardv1.DecommissionBodyRequest,
) (*cellwardv1.Hold, error) {
	return s.withdrawAtDoor(ctx, req.Name, body.Decommissioned)
}

func (s *Service) withdrawAtDoor(ctx context.Context, name, rung string) (*cellwardv1.Hold, error) {
	return s.withdrawing.AtDoor(ctx, func(tx *raftstore.Tx) (withdrawal, error) {
		return newWithdrawal(tx, audience(ctx), rpc.Name(name), rung)
	})
}
