package marker

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// phrases returns what can be said about markers.
func (s *service) phrases() []ask.Phrase {
	return []ask.Phrase{{
		Say: "declare marker kind invoice-late", Does: "Adds a kind of marker to the cell's vocabulary.",
		Opens: "declare",
		Parse: ask.Pattern(
			`declare (?:an? |the )?(?:new )?(?:marker kind|kind of marker|marker):? ([^:]{1,64}?)(?: ?: ?(.*))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			name := rpc.Name(ask.Unquote(m[0]))
			added, err := record.Declare(tx, s.Asks.Cause(a), name, m[1])
			if err != nil {
				return err
			} else if !added {
				return s.Asks.Answer(tx, a, name+" is a kind of marker already.")
			}
			return s.Asks.Answer(tx, a, fmt.Sprintf("%s is a kind of marker. Set one with “mark %[1]s: WORDS”.", name))
		},
	}, {
		Say: "mark observation: the queue is long", Does: "Sets a marker, which wakes whatever is interested in its kind.",
		Opens: "mark", Parse: ask.Pattern(`mark (?:an? )?([\pL\pN_-]{1,64})(?: ?: ?(.*))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			marker, err := a.Mark(tx, s.Asks.Cause(a), a.AskedBy, rpc.Name(m[0]), m[1])
			if err != nil {
				return err
			}
			return s.Asks.Answer(tx, a, fmt.Sprintf("Set %s %s.", marker.Kind, marker.ID()))
		},
	}}
}
