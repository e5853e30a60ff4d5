// Package toolset lets agents outside the cell call the shelf's tools. Each call is an ask, which package run
// takes through its policies and its hold. A request only watches that ask, so it may end at any time.
package toolset

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the doors that use toolsets. Those that change them are package apply's, which serves them all.
type Service struct {
	cellwardv1.UnimplementedToolsetServiceServer
	*kernel.Env
	runner  *run.Runner
	pageURL string
}

// New returns the service of a node whose page is at a URL.
func New(env *kernel.Env, runner *run.Runner, pageURL string) *Service {
	return &Service{Env: env, runner: runner, pageURL: strings.TrimSuffix(pageURL, "/")}
}

// Module returns what toolsets add to a cell.
func (*Service) Module() kernel.Module {
	return kernel.Module{
		Name: "toolset", Needs: []string{"run", "consent", "apply"}, Listeners: []ask.Listener{dropJoin},
		Annexes: []ask.Annex{{Prune: pruneJoin}},
	}
}

// Find returns a toolset that stands, or a 404.
func Find(tx *raftstore.Tx, name string) (*body.Body, error) {
	set := body.FindToolset(tx, name)
	if !set.IsActive() {
		return nil, rpc.Missing("there is no toolset named %s; `cellward toolset ls` lists them", rpc.Quote(name))
	}
	return set, nil
}

// FindFor returns a toolset whose tools the caller may call.
func FindFor(tx *raftstore.Tx, cell *identity.Cell, call *rpc.Call, name string) (*body.Body, error) {
	if call.Seat.Allows(token.Tools) && people.FindDelegation(tx, cell, call.Seat.ID).GetToolset() != name {
		return nil, rpc.ErrNotSeated // as MCP has it for a token of another resource, so that the client signs in anew
	}
	set, err := Find(tx, name)
	if err == nil && !set.Reaches(call.Seat.Audience) {
		return nil, rpc.ErrNotConfirmed
	}
	return set, err
}

func waitOf(spec manifest.Toolset) time.Duration {
	return cmp.Or(time.Duration(spec.Wait), defaultWait)
}

// Show returns a toolset as the doors give it.
func Show(set *body.Body) *cellwardv1.Toolset {
	spec := set.Toolset()
	return &cellwardv1.Toolset{Name: spec.Name, Scope: spec.Scope, Tools: spec.Tools, Wait: durationpb.New(waitOf(spec))}
}

// ListToolsets implements cellwardv1.ToolsetServiceServer.
func (s *Service) ListToolsets(
	ctx context.Context, req *cellwardv1.ListToolsetsRequest,
) (*cellwardv1.ListToolsetsResponse, error) {
	page := &cellwardv1.ListToolsetsResponse{}
	key := func(set *body.Body) raftstore.Key { return raftstore.Text(set.Name) }
	ifReached := func(set *body.Body) (*cellwardv1.Toolset, error) { //nolint:unparam // PageRows takes it
		if !set.Reaches(rpc.From(ctx).Seat.Audience) {
			return nil, nil
		}
		return Show(set), nil
	}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		page.Toolsets, page.NextPageToken, err = rpc.PageRows(req, tx, body.Toolsets, raftstore.Range{}, key, ifReached)
		return err
	})
}

// GetToolset implements cellwardv1.ToolsetServiceServer.
func (s *Service) GetToolset(
	ctx context.Context, req *cellwardv1.GetToolsetRequest,
) (shown *cellwardv1.Toolset, err error) {
	err = s.Store.View(ctx, func(tx *raftstore.Tx) error {
		set, err := FindFor(tx, s.Cell(), rpc.From(ctx), req.Name)
		if err == nil {
			shown = Show(set)
		}
		return err
	})
	return shown, err
}

// ListToolsetTools implements cellwardv1.ToolsetServiceServer.
func (s *Service) ListToolsetTools(
	ctx context.Context, req *cellwardv1.ListToolsetToolsRequest,
) (*cellwardv1.ListToolsetToolsResponse, error) {
	page := &cellwardv1.ListToolsetToolsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) error {
		set, err := FindFor(tx, s.Cell(), rpc.From(ctx), req.Name)
		if err != nil {
			return err
		}
		page.Tools, page.NextPageToken, err = rpc.PageByName(req, definitions(tx, set), (*cellwardv1.ToolDefinition).GetName)
		return err
	})
}

func definitions(tx *raftstore.Tx, set *body.Body) (all []*cellwardv1.ToolDefinition) {
	named := set.Toolset().Tools
	if slices.Contains(named, run.AskTool) {
		all = append(all, &cellwardv1.ToolDefinition{Name: run.AskTool, Definition: string(run.AskDefinition())})
	}
	for _, offer := range shelf.Offers(tx, named) {
		name := manifest.OuterName(offer.FullName())
		all = append(all, &cellwardv1.ToolDefinition{Name: name, Definition: string(offer.Define())})
	}
	for _, t := range peer.Offers(tx, named) {
		all = append(all, &cellwardv1.ToolDefinition{
			Name: manifest.OuterName(t.FullName()), Definition: string(t.Definition),
		})
	}
	slices.SortFunc(all, func(a, b *cellwardv1.ToolDefinition) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
