package marker

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// Phrases returns what can be said about markers.
func Phrases(desk *ask.Desk) []ask.Phrase {
	return []ask.Phrase{{
		Say: "declare marker kind invoice-late", Does: "Adds a kind of marker to the cell's vocabulary.",
		Opens: "declare", Parse: ask.Pattern(`declare (?:an? |the )?(?:new )?(?:marker kind|kind of marker|marker):? ([^:]{1,64}?)(?: ?: ?(.*))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			name := rpc.Name(ask.Unquote(m[0]))
			added, err := record.Declare(tx, desk.Cause(a), name, m[1])
			if err != nil {
				return err
			} else if !added {
				return desk.Answer(tx, a, name+" is a kind of marker already.")
			}
			return desk.Answer(tx, a, fmt.Sprintf("%s is a kind of marker. Set one with “mark %[1]s: WORDS”.", name))
		},
	}, {
		Say: "mark observation: the queue is long", Does: "Sets a marker, which wakes whatever is interested in its kind.",
		Opens: "mark", Parse: ask.Pattern(`mark (?:an? )?([\pL\pN_-]{1,64})(?: ?: ?(.*))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			marker, err := a.Mark(tx, desk.Cause(a), a.AskedBy, rpc.Name(m[0]), m[1])
			if err != nil {
				return err
			}
			return desk.Answer(tx, a, fmt.Sprintf("Set %s %s.", marker.Kind, marker.ID()))
		},
	}}
}
