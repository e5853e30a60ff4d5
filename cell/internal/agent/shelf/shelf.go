// Package shelf keeps a cell's MCP servers and their tools, each on its rung and
// with its class, and holds the leader's links to them.
package shelf

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/text/spell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// The rungs of a server.
const (
	registered = "registered"
	healthy    = "healthy"
	unhealthy  = "unhealthy"
	Retired    = "retired"
	restored   = "restored"
)

var (
	servers  = raftstore.NewSettings("server", func(s *Server) raftstore.Key { return raftstore.Text(s.Name) })
	tools    = raftstore.NewSettings("tool", func(t *Tool) raftstore.Key { return raftstore.Text(t.Server).Text(t.Name) })
	weathers = raftstore.NewTable("weather", func(*Weather) raftstore.Key { return "" })

	// Changes is the topic of every server.
	Changes = servers.All()
)

// Spec returns the server as a manifest declares it.
func (s *Server) Spec() (spec manifest.Server) {
	_ = json.Unmarshal(s.Entry, &spec) // declare wrote it
	return spec
}

func (s *Server) declare(spec manifest.Server) { s.Entry, _ = json.Marshal(spec) }

func (s *Server) ref() string { return "servers/" + s.Name }

// Servers yields the servers by name.
func Servers(tx *raftstore.Tx) iter.Seq[*Server] { return servers.Scan(tx, raftstore.Range{}) }

// FindServer returns a server, or a 404.
func FindServer(tx *raftstore.Tx, name string) (*Server, error) {
	s, err := servers.Get(tx, raftstore.Text(name))
	if errors.Is(err, raftstore.ErrNotFound) {
		return nil, rpc.Missing("there is no server named %s on the shelf", rpc.Quote(name))
	}
	return s, err
}

func (s *Server) tools(tx *raftstore.Tx) iter.Seq[*Tool] {
	return tools.Scan(tx, raftstore.Range{Prefix: raftstore.Text(s.Name)})
}

// ClassOf returns the class of one of a server's tools. What a server says of
// its own tools has no part in it.
func ClassOf(spec manifest.Server, tool string) string {
	return cmp.Or(spec.Classes[tool], hold.Consequential)
}

// An Offer is a tool, with what its server says of how it may be called.
type Offer struct {
	*Tool
	Server *Server
	Spec   manifest.Server
}

// FullName returns SERVER/TOOL.
func (t *Tool) FullName() string { return t.Server + "/" + t.Name }

// Define returns MCP's object for the tool.
func (t *Tool) Define() []byte {
	if t.Whole != nil {
		return t.Whole
	}
	return mcp.Define(t.Name, t.Description, t.Schema)
}

// Class returns the tool's class.
func (o Offer) Class() string { return ClassOf(o.Spec, o.Name) }

// Binding names this very version of the tool on this very server.
func (o Offer) Binding() string { return fmt.Sprintf("%s %d %s", o.Server.Did, o.Version, o.Digest) }

// Timeout returns how long a call to the tool may take.
func (o Offer) Timeout() time.Duration { return TimeoutOf(o.Spec) }

// TimeoutOf returns how long a call to a server may take.
func TimeoutOf(spec manifest.Server) time.Duration {
	return cmp.Or(time.Duration(spec.Timeout), callTimeout)
}

// Find returns a tool by its full name, or a rpc.Refusal if it is out of use. A
// server that is merely unhealthy may be back by the time that it is called.
func Find(tx *raftstore.Tx, name string) (Offer, error) {
	server, tool, _ := strings.Cut(name, "/")
	s, err := FindServer(tx, server)
	if err != nil {
		return Offer{}, err
	}
	t, err := tools.Get(tx, raftstore.Text(server).Text(tool))
	switch {
	case errors.Is(err, raftstore.ErrNotFound), t.GetWithdrawn():
		return Offer{}, rpc.Missing("server %s has no tool named %s%s",
			server, rpc.Quote(tool), spell.Hint(tool, s.toolNames(tx)))
	case s.Rung == Retired:
		return Offer{}, rpc.Conflict("server %s is retired", server)
	}
	return Offer{t, s, s.Spec()}, err
}

// Offers returns the tools that some patterns name, of the servers that stand.
func Offers(tx *raftstore.Tx, patterns []string) (offers []Offer) {
	for s := range Servers(tx) {
		named := func(pattern string) bool { return strings.HasPrefix(pattern, s.Name+"/") }
		if s.Rung != healthy || !slices.ContainsFunc(patterns, named) {
			continue
		}
		spec := s.Spec()
		for t := range s.tools(tx) {
			if !t.Withdrawn && manifest.Matches(patterns, t.FullName()) {
				offers = append(offers, Offer{t, s, spec})
			}
		}
	}
	return offers
}

// Lacking says why each tool or server that some patterns name is not on offer.
func Lacking(tx *raftstore.Tx, patterns []string) (reasons []string) {
	for _, pattern := range patterns {
		name, tool, onShelf := strings.Cut(pattern, "/")
		if _, peer := manifest.AtPeer(pattern); !onShelf || peer != "" {
			continue
		}
		s, err := FindServer(tx, name) // any fault but a missing row is kept by the transaction
		switch {
		case err != nil:
			reasons = append(reasons, "there is no server "+name)
		case s.Rung == registered, s.Rung == restored:
			reasons = append(reasons, "server "+name+" has yet to answer")
		case s.Rung != healthy:
			reasons = append(reasons, "server "+name+" is "+s.Rung)
		case tool == "*":
			if len(s.SetAside) > 0 {
				reasons = append(reasons, "server "+name+" has tools that are set aside")
			}
		default:
			if _, err := Find(tx, pattern); err != nil {
				reasons = append(reasons, pattern+" is not on offer")
			}
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// ExposedTo returns a pattern for each server whose tools a peer may call.
func ExposedTo(tx *raftstore.Tx, peer string) (patterns []string) {
	for s := range Servers(tx) {
		if s.Rung != Retired && slices.Contains(s.Spec().Expose, peer) {
			patterns = append(patterns, s.Name+"/*")
		}
	}
	return patterns
}

// Known returns every tool that is on offer, or will be when its server is healthy.
func Known(tx *raftstore.Tx) (offers []Offer) {
	for s := range Servers(tx) {
		spec := s.Spec()
		for t := range s.tools(tx) {
			if s.Rung != Retired && !t.Withdrawn {
				offers = append(offers, Offer{t, s, spec})
			}
		}
	}
	return offers
}

// Show returns the tool as the doors give it.
func (o Offer) Show() *cellwardv1.Tool {
	shown := &cellwardv1.Tool{
		Name: o.FullName(), Did: o.Did, Version: o.Version, Rung: o.Server.Rung, Class: o.Class(),
		Description: o.Description, Schema: string(o.Schema),
	}
	if o.Withdrawn {
		shown.Rung = Retired
	}
	return shown
}

// Tried reports whether every server that an operator's manifest brought has been tried once.
func Tried(tx *raftstore.Tx) bool {
	for s := range Servers(tx) {
		if s.Awaited {
			return false
		}
	}
	return true
}
