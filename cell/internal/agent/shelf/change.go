package shelf

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// Put adds a server, changes it or brings it back. awaited keeps the cell from
// being ready until the server has been tried.
func Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Server, awaited bool) error {
	s, err := servers.Get(tx, raftstore.Text(spec.Name))
	kind := "server.changed"
	switch {
	case errors.Is(err, raftstore.ErrNotFound), err == nil && !SameWay(s.Spec(), spec):
		s = &Server{Name: spec.Name, Did: string(did.NewKey().DID()), Rung: registered, Awaited: awaited}
		kind = "server.registered"
		if err == nil {
			s.ReplacedAt = tx.Now().UnixNano()
		}
		grants.Delete(tx, raftstore.Text(spec.Name))
	case err != nil:
		return err
	case s.Rung == Retired:
		s.Rung, s.Why, s.Awaited, kind = restored, "", awaited, "server.restored"
	}
	s.declare(spec)
	servers.Put(tx, s)
	return cause.Append(tx, kind, s.ref(), record.Subject{"did": s.Did, "entry": string(s.Entry)})
}

// Retire takes a server's tools out of use, and ends its process.
func Retire(tx *raftstore.Tx, cause record.Cause, name string) error {
	s, err := FindServer(tx, name)
	if err != nil {
		return err
	}
	s.Rung, s.Why, s.Awaited = Retired, "", false
	grants.Delete(tx, raftstore.Text(name))
	servers.Put(tx, s)
	return cause.Append(tx, "server.retired", s.ref(), record.Subject{"did": s.Did})
}

// Unhealthy reports whether the server is in use and does not answer.
func (s *Server) Unhealthy() bool { return s.GetRung() == unhealthy }

// Opening reports whether an attempt to open an unhealthy server is owed or under way.
func (s *Server) Opening() bool { return s.Unhealthy() && (s.Starting || s.Tried < s.Asked) }

// Reopen has the leader start an unhealthy server's command again, or dial its URL.
func (s *Server) Reopen(tx *raftstore.Tx) {
	s.Asked++
	servers.Put(tx, s)
}

// observe stores what a probe found of a server: its tools, or why it has none.
// It writes nothing if that is no news.
func (s *Server) observe(tx *raftstore.Tx, cell *identity.Cell, found listing, failure error) error {
	was := proto.CloneOf(s)
	s.Rung, s.Why, s.Awaited = healthy, "", false
	s.Starting = errors.Is(failure, errStarting)
	if !s.Starting {
		s.Tried = s.Asked
	}
	if failure != nil {
		s.Rung, s.Why = unhealthy, rpc.Brief(strings.ReplaceAll(strings.TrimSpace(failure.Error()), "\n", "; "), whyBytes)
	} else {
		s.SetAside = found.setAside
		if err := s.storeTools(tx, cell, found.kept); err != nil {
			return err
		}
	}
	if !proto.Equal(s, was) {
		servers.Put(tx, s)
	}
	if s.Rung == was.Rung {
		return nil
	}
	// Why is not for the record: it may quote the server's own output.
	return record.AppendOwn(tx, cell, "server."+s.Rung, s.ref(), record.Subject{"did": s.Did})
}

// storeTools brings the server's tools to a list. A tool whose definition has
// changed is a new version, and what a person granted the old one does not carry over.
func (s *Server) storeTools(tx *raftstore.Tx, cell *identity.Cell, listed []mcp.Tool) error {
	known, spec := make(map[string]*Tool), s.Spec()
	for t := range s.tools(tx) {
		known[t.Name] = t
	}
	note := func(t *Tool, kind string) error {
		tools.Put(tx, t)
		return record.AppendOwn(tx, cell, kind, "tools/"+t.FullName(), record.Subject{
			"version": uint64(t.Version), "digest": t.Digest, "class": ClassOf(spec, t.Name),
		})
	}
	for _, now := range listed {
		t, kind := known[now.Name], "tool.changed"
		delete(known, now.Name)
		switch {
		case t == nil:
			t, kind = &Tool{Server: s.Name, Name: now.Name, Did: string(did.NewKey().DID()), Version: 1}, "tool.registered"
		case t.Digest != now.Digest:
			t.Version++
			t.ChangedAt = tx.Now().UnixNano()
			if spec.Classes[t.Name] == hold.Routine {
				delete(spec.Classes, t.Name)
				s.declare(spec)
			}
		case t.Withdrawn:
			kind = "tool.restored"
			// the same definition, stored before these were read from it
		case t.Repeatable != now.Repeatable, t.ReadOnly != now.ReadOnly, t.Whole == nil && now.Whole != nil:
			t.Repeatable, t.ReadOnly, t.Whole = now.Repeatable, now.ReadOnly, now.Whole
			tools.Put(tx, t)
			continue
		default:
			continue
		}
		t.Repeatable, t.ReadOnly, t.Whole = now.Repeatable, now.ReadOnly, now.Whole
		t.Description, t.Schema, t.Digest, t.Withdrawn = strings.ToValidUTF8(now.Description, ""),
			now.Schema, now.Digest, false
		if err := note(t, kind); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if t := known[name]; !t.Withdrawn {
			t.Withdrawn = true
			if err := note(t, "tool.retired"); err != nil {
				return err
			}
		}
	}
	return nil
}

// A listing is a server's tools, as far as they can be kept and called.
type listing struct {
	kept     []mcp.Tool
	setAside []string // the first of the rest, each with why
}

func sortOut(listed []mcp.Tool) (l listing) {
	total := 0
	for _, t := range listed {
		size := len(t.Description) + len(t.Schema)
		why := t.Unusable
		switch unprintable := func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }; {
		case len(t.Name) > toolNameBytes, strings.ContainsFunc(t.Name, unprintable):
			why = "its name is too long, or cannot be printed"
		case strings.Contains(t.Name, "@"):
			why = "its name has an @, which would make it a peer's"
		case size > definitionBytes, total+size > listBytes:
			why = "its definition is too large, alone or with the others"
		}
		switch {
		case why == "":
			l.kept, total = append(l.kept, t), total+size
		case len(l.setAside) < mostSetAside:
			l.setAside = append(l.setAside, rpc.Quote(t.Name)+": "+rpc.Brief(why, 300))
		}
	}
	return l
}
