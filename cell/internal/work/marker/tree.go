// Package marker shows the markers as trees, each under its origin, and lets
// people set markers and add to their vocabulary.
package marker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// These bound one tree, however much lies beneath its origin.
const (
	mostChildren = 20
	mostDepth    = 16
	mostNodes    = 200
	wordsShown   = 200
)

// tree returns a marker and the newest of what lies beneath it within a scope.
// It fills the tree level by level, so that a bushy branch hides no other.
func tree(tx *raftstore.Tx, root *record.Marker, within token.Scope) (*cellwardv1.Marker, error) {
	top, err := describe(tx, root)
	nodes := 1
	for depth, layer := 0, []*cellwardv1.Marker{top}; len(layer) > 0 && err == nil; depth++ {
		var next []*cellwardv1.Marker
		for _, parent := range layer {
			beneath := record.Beneath(parent.Id)
			for m := range beneath.Scan(tx, beneath.Range) {
				if !within.Contains(token.Scope(m.Scope)) {
					continue
				}
				parent.More = depth == mostDepth || nodes == mostNodes || len(parent.Children) == mostChildren
				if parent.More {
					break
				}
				child, err := describe(tx, m)
				if err != nil {
					return nil, err
				}
				parent.Children, nodes = append(parent.Children, child), nodes+1
			}
			next = append(next, parent.Children...)
			slices.Reverse(parent.Children)
		}
		layer = next
	}
	return top, err
}

// describe tells of a marker by the ask, hold or intention that it was minted for.
func describe(tx *raftstore.Tx, m *record.Marker) (*cellwardv1.Marker, error) {
	shown := &cellwardv1.Marker{
		Id: m.ID(), Kind: m.Kind, Parent: m.Parent, Ref: m.Ref, Scope: m.Scope, Words: m.Words, By: m.By, At: rpc.Time(m.At),
	}
	kind, id, _ := strings.Cut(m.Ref, "/")
	var in *intent.Intention
	if m.Kind == ask.Intention {
		in, _ = intent.WithMarker(tx, shown.Id) // one that was refused has only its ask
	}
	switch {
	case in != nil:
		shown.Ref, shown.Words, shown.Status, shown.By, shown.At = "intentions/"+in.Id,
			in.Words, in.Status, in.DeclaredBy, rpc.Time(in.DeclaredAt)
		if in.Status == intent.Standing {
			shown.Stop = "cellward ask " + in.StopWords()
		}
	case kind == "asks":
		a, err := ask.Find(tx, id)
		if err != nil {
			return nil, fmt.Errorf("read the ask of marker %s: %w", shown.Id, err)
		}
		text, err := a.Text(tx)
		if err != nil {
			return nil, err
		}
		shown.Words, shown.Status, shown.By, shown.At = text.Text, a.Status, a.AskedBy, rpc.Time(a.AskedAt)
		if !a.Ended() {
			shown.Stop = "cellward stop " + a.Id
		} else if a.Status != ask.Replied {
			shown.Acts = a.ShowActs(tx)
		}
	case kind == "holds":
		h, err := hold.Find(tx, id)
		if err != nil {
			return nil, fmt.Errorf("read the hold of marker %s: %w", shown.Id, err)
		}
		shown.Words, shown.Status, shown.By, shown.At = h.Words, h.Status, h.AskedBy, rpc.Time(h.OpenedAt)
		if h.DecidedBy != "" {
			shown.By, shown.At = h.DecidedBy, rpc.Time(h.DecidedAt)
		}
		if h.Status == hold.Confirmed {
			shown.By = rpc.Series(h.Yeses, "and")
		}
		if h.Status == hold.Open {
			shown.Stop = "cellward cancel " + h.Id
		}
	}
	shown.Words = rpc.Brief(shown.Words, wordsShown)
	return shown, nil
}
