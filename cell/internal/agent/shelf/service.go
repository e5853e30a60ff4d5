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
func (s *Service) ListServers(
	ctx context.Context, req *cellwardv1.ListServersRequest,
) (*cellwardv1.ListServersResponse, error) {
	call, page := rpc.From(ctx), &cellwardv1.ListServersResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		var all []*cellwardv1.Server
		for server := range Servers(tx) {
			spec := server.Spec()
			shown := &cellwardv1.Server{
				Name: server.Name, Did: server.Did, Rung: server.Rung, Approvers: spec.Approvers, FourEyes: spec.FourEyes,
				Quorum: uint32(spec.Quorum), Idempotent: spec.Idempotent, Expose: spec.Expose,
			}
			all = append(all, shown)
			if call.Governs() {
				shown.Why, shown.SetAside = server.Why, server.SetAside
				shown.Sandbox, shown.Oauth = showSandbox(spec.Sandbox), showOAuth(spec.OAuth)
				shown.LoggedIn = grants.Has(tx, raftstore.Text(server.Name))
				shown.Command, shown.Env = spec.Command, spec.Env
				shown.Url, shown.UrlEnv, shown.HeadersEnv = secrets.Redact(spec.URL), spec.URLEnv, spec.Headers
			}
		}
		page.Servers, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Server).GetName)
		return err
	})
}

func showSandbox(s *manifest.Sandbox) *cellwardv1.Sandbox {
	if s == nil {
		return nil
	}
	return &cellwardv1.Sandbox{Read: s.Read, Write: s.Write, Network: s.Network, Off: s.Off}
}

func showOAuth(o *manifest.OAuth) *cellwardv1.OAuth {
	if o == nil {
		return nil
	}
	return &cellwardv1.OAuth{
		Issuer: o.Issuer, Grant: o.Grant, ClientId: o.ClientID, ClientSecretEnv: o.ClientSecretEnv, Scopes: o.Scopes,
	}
}

// ListTools implements cellwardv1.ShelfServiceServer.
func (s *Service) ListTools(
	ctx context.Context, req *cellwardv1.ListToolsRequest,
) (*cellwardv1.ListToolsResponse, error) {
	page := &cellwardv1.ListToolsResponse{}
	return page, s.Store.View(ctx, func(tx *raftstore.Tx) (err error) {
		if req.Server != "" {
			if _, err := FindServer(tx, req.Server); err != nil {
				return err
			}
		}
		page.Tools, page.NextPageToken, err = rpc.Page(req,
			func(after raftstore.Key, add func(raftstore.Key, *cellwardv1.Tool) bool) {
				for server := range Servers(tx) {
					if req.Server != "" && server.Name != req.Server {
						continue
					}
					spec := server.Spec()
					for t := range tools.Scan(tx, raftstore.Range{Prefix: raftstore.Text(server.Name), After: after}) {
						if !add(raftstore.Text(server.Name).Text(t.Name), Offer{t, server, spec}.Show()) {
							return
						}
					}
				}
			})
		return err
	})
}

// AddServer implements cellwardv1.ShelfServiceServer.
func (s *Service) AddServer(ctx context.Context, req *cellwardv1.AddServerRequest) (*cellwardv1.Hold, error) {
	spec := manifest.Server{
		Name: req.Name, Command: req.Command, Env: req.Env, URL: req.Url, URLEnv: req.UrlEnv, Headers: req.HeadersEnv,
	}
	if b := req.Sandbox; b != nil {
		spec.Sandbox = &manifest.Sandbox{Read: b.Read, Write: b.Write, Network: b.Network, Off: b.Off}
	}
	if o := req.Oauth; o != nil {
		spec.OAuth = &manifest.OAuth{
			Issuer: o.Issuer, Grant: o.Grant, ClientID: o.ClientId, ClientSecretEnv: o.ClientSecretEnv, Scopes: o.Scopes,
		}
	}
	spec, err := checked(spec)
	if err != nil {
		return nil, err
	}
	return s.add.AtDoor(ctx, hold.Given(spec))
}

// RetireServer implements cellwardv1.ShelfServiceServer.
func (s *Service) RetireServer(ctx context.Context, req *cellwardv1.RetireServerRequest) (*cellwardv1.Hold, error) {
	return s.retire.AtDoor(ctx, hold.Given(named{req.Name}))
}

// RestoreServer implements cellwardv1.ShelfServiceServer.
func (s *Service) RestoreServer(ctx context.Context, req *cellwardv1.RestoreServerRequest) (*cellwardv1.Hold, error) {
	return s.restore.AtDoor(ctx, hold.Given(named{req.Name}))
}

// ClassTool implements cellwardv1.ShelfServiceServer.
func (s *Service) ClassTool(ctx context.Context, req *cellwardv1.ClassToolRequest) (*cellwardv1.Hold, error) {
	return s.class.AtDoor(ctx, hold.Given(grant{req.Tool, rpc.Name(req.Class)}))
}
