package intent

import (
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// look finds words in an intention. One of a person's rests for good, and those of a role are its template's.
func (s *Service) look(_ *raftstore.Tx, in *Intention, w sought.Words) *erase.Found {
	if !w.InAny(in.Words, in.Text, in.Serves) {
		return nil
	}
	found := &erase.Found{Kind: "intention", Name: in.Id}
	if in.Kind != Human {
		return found
	}
	found.Erase = func(tx *raftstore.Tx, cause record.Cause) error {
		if in.Status == Standing {
			if err := s.restOne(tx, cause, in); err != nil {
				return err
			}
		}
		in, err := intentions.Get(tx, in.key())
		if err != nil {
			return err
		}
		in.Words, in.Text, in.Serves = ask.Forgotten, ask.Forgotten, ""
		intentions.Put(tx, in)
		return nil
	}
	return found
}

// Awaited returns the ids of the markers that have yet to reach an intention, or to have their runs.
func Awaited(tx *raftstore.Tx) map[string]bool {
	ids := make(map[string]bool)
	for _, w := range record.Wakes.Scan(tx, "", 0) {
		ids[(&record.Marker{Seq: w.Marker}).ID()] = true
	}
	for in := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(Standing)}) {
		for _, id := range in.Woken {
			ids[id] = true
		}
	}
	return ids
}
