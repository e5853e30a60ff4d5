package shelf

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/cell/internal/text/spell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is changing a server at its own door.

// An edit is a server's new entry, and the hash of the one that it was made from.
type edit struct {
	Server manifest.Server `json:"server"`
	Was    string          `json:"was_sha256"`
}

func (s *Service) changeDeed() *hold.Deed[edit] {
	return &hold.Deed[edit]{
		Kind: "server.change", Weigh: weighEdit,
		Impact: func(tx *raftstore.Tx, e edit) ([]*hold.Touch, error) {
			return s.users(tx, e.Server.Name+"/*", "uses its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, e edit) error {
			if err := Put(tx, on.Cause, e.Server, false); err != nil {
				return err
			}
			if err := VoidHolds(tx, s.Holds, e.Server.Name); err != nil {
				return err
			}
			return on.Done(tx, "Server %s is changed.", e.Server.Name)
		},
	}
}

func weighEdit(tx *raftstore.Tx, e edit) (hold.Terms, error) {
	server, err := FindServer(tx, e.Server.Name)
	if err != nil {
		return hold.Terms{}, err
	}
	if record.Hash(server.Entry) != e.Was {
		return hold.Terms{}, rpc.Conflict("server %s has been changed since", server.Name)
	}
	if err := CheckQuorum(tx, e.Server); err != nil {
		return hold.Terms{}, err
	}
	var parts []hold.Terms
	var lines []string
	for _, difference := range Compare(tx, e.Server) {
		parts = append(parts, difference.Terms)
		lines = append(lines, difference.Terms.Words)
	}
	if len(parts) == 0 {
		return hold.Terms{}, rpc.Conflict("server %s is so already", server.Name)
	}
	terms := hold.Together(parts...)
	terms.Words = strings.Join(lines, "\n")
	terms.Binding = record.Hash(terms.Words)
	return terms, nil
}

// ChangeServer implements cellwardv1.ShelfServiceServer.
func (s *Service) ChangeServer(ctx context.Context, req *cellwardv1.ChangeServerRequest) (*cellwardv1.Hold, error) {
	keys := req.Set.AsMap()
	if _, renames := keys["name"]; renames || len(keys) == 0 {
		return nil, rpc.Invalid(`set takes the keys of a server in a manifest, but for name, as {"timeout": "5m"}`)
	}
	return s.change.AtDoor(ctx, func(tx *raftstore.Tx) (edit, error) {
		server, err := FindServer(tx, req.Name)
		if err != nil {
			return edit{}, err
		}
		spec, err := withKeys(server.Spec(), keys)
		if err != nil {
			return edit{}, err
		}
		return edit{spec, record.Hash(server.Entry)}, checkNames(tx, server.Spec(), spec)
	})
}

// checkNames refuses an entry that brings an approver or a tool which is surely misspelt.
func checkNames(tx *raftstore.Tx, was, now manifest.Server) error {
	misses := func(spec manifest.Server) []spell.Miss {
		approvers := level.MissingApprovers("server "+spec.Name, spec.Approvers, people.ByLevel(tx), signin.Groups(tx))
		return append(approvers, NewCatalogue(tx, spec).MissingClassed(spec)...)
	}
	had := misses(was)
	brought := slices.DeleteFunc(misses(now), func(miss spell.Miss) bool { return slices.Contains(had, miss) })
	if why := spell.FirstSure(brought); why != "" {
		return rpc.Invalid("%s", why)
	}
	return nil
}

// withKeys returns an entry with some keys replaced, and those that are null removed. Classes and
// OAuth's settings are changed one by one.
func withKeys(was manifest.Server, keys map[string]any) (manifest.Server, error) {
	var entry map[string]any
	text, _ := json.Marshal(was) // It was read from JSON.
	_ = json.Unmarshal(text, &entry)
	delete(entry, "classes")
	for key, value := range keys {
		kept, _ := entry[key].(map[string]any)
		if given, isObject := value.(map[string]any); isObject && key == "oauth" && kept != nil {
			maps.Copy(kept, given)
			value = kept
		}
		entry[key] = value
	}
	m, err := manifest.Check(map[string]any{"mcp_servers": []any{entry}})
	if err != nil {
		return was, rpc.Invalid("%v", err)
	}
	spec := m.Servers[0]
	given := spec.Classes
	spec.Classes = KeepClasses(was, spec)
	maps.Copy(spec.Classes, given)
	return spec, nil
}
