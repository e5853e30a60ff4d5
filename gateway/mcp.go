package gateway

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/gateway/toolserver"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/proto/traceparent"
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
	if err := s.checkToolset(r.Context(), adm.admission, name); err != nil {
		s.pointToResource(w, r, err)
		writeError(w, err)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		writeError(w, status.Error(codes.Unimplemented, "a toolset keeps no session and no stream, and takes only POST"))
		return
	}
	server := toolserver.New(cellwardv1.NewToolsetServiceClient(&mcpConn{restConn: restConn{s}, outer: adm}), name)
	// The door has checked the Host and the Origin by its own rules.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true}
	options.JSONResponse = !mayWantProgress(r)
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
}

// mayWantProgress reports whether a request may ask for notices of progress, which alone need a stream.
func mayWantProgress(r *http.Request) bool {
	body, ok := r.Body.(wholeBody)
	return ok && bytes.Contains(body.Bytes(), []byte("progressToken"))
}

// checkToolset refuses a request for a set that its seat cannot use. Only a refusal needs the leader's word,
// since the leader checks each call that the request goes on to make.
func (s *Server) checkToolset(ctx context.Context, adm *admission, name string) error {
	getToolset := s.methods.byName[cellwardv1.ToolsetService_GetToolset_FullMethodName]
	if getToolset.allows(adm.seat) && s.kernel.ServesToolset(adm.seat, name) {
		return nil
	}
	_, err := s.call(ctx, getToolset, adm, &cellwardv1.GetToolsetRequest{Name: name})
	return err
}

// mcpConn takes the calls of one MCP request down the same path as gRPC's own.
type mcpConn struct {
	restConn
	outer   *admittedRequest
	counted atomic.Bool // a call has been made on the request's own admission
}

// admit counts each call but the first against the caller's limits, since one request may be a batch of many.
func (c *mcpConn) admit() (*admission, error) {
	if c.counted.Swap(true) {
		return c.s.admit(c.outer.request.Header.Values, false, c.outer.conn)
	}
	o := c.outer.admission
	return &admission{
		token: o.token, trace: o.trace, began: o.began, seat: o.seat, caller: o.caller, conn: o.conn, remote: o.remote,
	}, nil
}

func (c *mcpConn) Invoke(ctx context.Context, name string, req, reply any, _ ...grpc.CallOption) error {
	adm, err := c.admit()
	if err != nil {
		return err
	}
	defer adm.release()
	adm.key = "" // a client's fixed headers are the same for all its calls
	if md, _ := metadata.FromOutgoingContext(ctx); len(md[traceparent.Key]) > 0 {
		adm.trace = md[traceparent.Key][0]
	}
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
