package shelf

import (
	"context"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// ListServers implements cellwardv1.ShelfServiceServer.
func (k *Keeper) ListServers(ctx context.Context, req *cellwardv1.ListServersRequest) (*cellwardv1.ListServersResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListServersResponse{}
	return page, k.il.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var all []*cellwardv1.Server
		for s := range Servers(tx) {
			spec := s.Spec()
			shown := &cellwardv1.Server{Name: s.Name, Did: s.Did, Rung: s.Rung, Approvers: spec.Approvers, FourEyes: spec.FourEyes}
			if all = append(all, shown); call.Governs() {
				shown.Why = s.Why
				shown.Command, shown.Env = spec.Command, spec.Env
				shown.Url, shown.UrlEnv, shown.HeadersEnv = secrets.Redact(spec.URL), spec.URLEnv, spec.Headers
			}
		}
		page.Servers, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Server).GetName)
		return err
	})
}

// ListTools implements cellwardv1.ShelfServiceServer.
func (k *Keeper) ListTools(ctx context.Context, req *cellwardv1.ListToolsRequest) (*cellwardv1.ListToolsResponse, error) {
	page := &cellwardv1.ListToolsResponse{}
	return page, k.il.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		if req.Server != "" {
			if _, err := FindServer(tx, req.Server); err != nil {
				return err
			}
		}
		page.Tools, page.NextPageToken, err = rpc.Page(req, func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Tool) bool) {
			for s := range Servers(tx) {
				if req.Server != "" && s.Name != req.Server {
					continue
				}
				spec := s.Spec()
				for t := range tools.Scan(tx, raftstore.Range{Prefix: raftstore.Text(s.Name), After: after}) {
					if !add(raftstore.Text(s.Name).Text(t.Name), Offer{t, s, spec}.Show()) {
						return
					}
				}
			}
		})
		return err
	})
}

// AddServer implements cellwardv1.ShelfServiceServer.
func (k *Keeper) AddServer(ctx context.Context, req *cellwardv1.AddServerRequest) (*cellwardv1.Hold, error) {
	spec, err := checked(manifest.Server{
		Name: req.Name, Command: req.Command, Env: req.Env, URL: req.Url, URLEnv: req.UrlEnv, Headers: req.HeadersEnv,
	})
	if err != nil {
		return nil, err
	}
	return k.add.AtDoor(ctx, hold.Given(spec))
}

// RetireServer implements cellwardv1.ShelfServiceServer.
func (k *Keeper) RetireServer(ctx context.Context, req *cellwardv1.RetireServerRequest) (*cellwardv1.Hold, error) {
	return k.retire.AtDoor(ctx, hold.Given(named{req.Name}))
}

// RestoreServer implements cellwardv1.ShelfServiceServer.
func (k *Keeper) RestoreServer(ctx context.Context, req *cellwardv1.RestoreServerRequest) (*cellwardv1.Hold, error) {
	return k.restore.AtDoor(ctx, hold.Given(named{req.Name}))
}

// ClassTool implements cellwardv1.ShelfServiceServer.
func (k *Keeper) ClassTool(ctx context.Context, req *cellwardv1.ClassToolRequest) (*cellwardv1.Hold, error) {
	return k.class.AtDoor(ctx, hold.Given(grant{req.Tool, rpc.Name(req.Class)}))
}
