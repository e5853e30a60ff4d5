package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/gateway/toolserver"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	mcpPath = "/mcp/"
	// resourcePath comes before a toolset's path in that of its description, by RFC 9728.
	resourcePath = "/.well-known/oauth-protected-resource"
)

var errPersonsSeat = status.Error(codes.PermissionDenied,
	"this is a person's own seat, which can say Yes and so is never for an agent; make it one with `cellward seat token`")

// toolsetAt returns the name of the toolset that a path is of, or "".
func toolsetAt(path string) string {
	name, ok := strings.CutPrefix(strings.TrimSuffix(path, "/"), mcpPath)
	if !ok || token.CheckName(name) != nil {
		return ""
	}
	return name
}

// serveToolset serves a toolset as a stateless MCP server.
func (s *Server) serveToolset(w http.ResponseWriter, r *http.Request) {
	adm := admittedFrom(r.Context())
	name := toolsetAt(r.URL.Path)
	if s.kernel.InPerson(adm.seat) {
		refuseUnread(w, r, errPersonsSeat)
		return
	}
	if err := s.readBody(w, r, adm.admission); err != nil {
		refuseUnread(w, r, err)
		return
	}
	getToolset := s.methods.byName[cellwardv1.ToolsetService_GetToolset_FullMethodName]
	if _, err := s.call(r.Context(), getToolset, adm.admission, &cellwardv1.GetToolsetRequest{Name: name}); err != nil {
		s.pointToResource(w, r, err)
		writeError(w, err)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		writeError(w, status.Error(codes.Unimplemented, "a toolset keeps no session and no stream, and takes only POST"))
		return
	}
	server := toolserver.New(cellwardv1.NewToolsetServiceClient(mcpConn{restConn{s}, adm}), name)
	// The door has checked the Host and the Origin by its own rules.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
}

// mcpConn takes the calls of one MCP request down the same path as gRPC's own.
type mcpConn struct {
	restConn
	outer *admittedRequest
}

// Invoke admits each call by itself, since one request may be a batch of many.
func (c mcpConn) Invoke(ctx context.Context, name string, req, reply any, _ ...grpc.CallOption) error {
	adm, err := c.s.admit(c.outer.request.Header.Values, false, c.outer.conn)
	if err != nil {
		return err
	}
	defer adm.release()
	adm.key = "" // a client's fixed headers are the same for all its calls
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	forget := context.AfterFunc(c.outer.request.Context(), cancel) // the SDK's outlives the request
	defer forget()
	answer, err := c.s.call(ctx, c.s.methods.byName[name], adm, req.(proto.Message))
	if err == nil {
		proto.Merge(reply.(proto.Message), answer)
	}
	return err
}

// pointToResource tells a client that a toolset has refused for want of a seat where that is described.
func (s *Server) pointToResource(w http.ResponseWriter, r *http.Request, refusal error) {
	if name := toolsetAt(r.URL.Path); name != "" && status.Code(refusal) == codes.Unauthenticated {
		described := s.baseURL(r) + resourcePath + mcpPath + name
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", described))
	}
}

// serveResource describes any name alike, so that a stranger cannot learn which toolsets there are.
func (s *Server) serveResource(w http.ResponseWriter, r *http.Request) {
	name := toolsetAt(strings.TrimPrefix(r.URL.Path, resourcePath))
	base := s.baseURL(r)
	writeJSON(w, http.StatusOK, object{
		"resource":                 base + mcpPath + name,
		"authorization_servers":    []string{base},
		"bearer_methods_supported": []string{"header"},
	})
}

// baseURL returns the door's address as its callers know it.
func (s *Server) baseURL(r *http.Request) string {
	switch {
	case s.cfg.PublicURL != "":
		return s.origins.public
	case s.cfg.TLS != nil:
		return origin("https", r.Host)
	}
	return origin("http", r.Host)
}
