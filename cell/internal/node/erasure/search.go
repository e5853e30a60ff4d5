package erasure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

// Nothing indexes words, so a search reads the whole state. It does so a little at a time, and holds up no update.

const (
	readRows  = 4096
	readBytes = 4 << 20

	namesListed = 100
	// mostFound bounds the memory of a search.
	mostFound = 200_000
)

// A hit is a row that has the words.
type hit struct {
	erase.Found
	place *erase.Place // nil if no module can erase from its table
	key   raftstore.Key
}

// search passes the hits of each part of the state to use.
func (s *Service) search(ctx context.Context, w sought.Words, use func([]hit) error) error {
	places := make(map[raftstore.Topic]*erase.Place)
	for _, p := range s.Places {
		places[p.Table] = &p
	}
	var last raftstore.Row
	for more := true; more; {
		var hits []hit
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			rows, bytes := 0, 0
			for row := range tx.Rows(last) {
				if rows == readRows || bytes >= readBytes {
					return context.Cause(ctx)
				}
				rows, bytes, last = rows+1, bytes+len(row.Value), row
				if h, ok := look(tx, row, places[row.Table], w); ok {
					hits = append(hits, h)
				}
			}
			more = false
			return nil
		})
		if err != nil {
			return err
		}
		if err := use(hits); err != nil {
			return err
		}
	}
	return nil
}

func look(tx *raftstore.Tx, row raftstore.Row, place *erase.Place, w sought.Words) (hit, bool) {
	if place == nil {
		return hit{Found: erase.Found{Kind: row.Name(), Name: string(row.Key)}}, w.In(row.Value)
	}
	if !place.Apart && !w.In(row.Value) {
		return hit{}, false
	}
	found := place.Look(tx, row.Key, w)
	if found == nil {
		return hit{}, false
	}
	return hit{*found, place, row.Key}, true
}

var errTooMany = rpc.Conflict("more than %d things have those words; give more of them, or erase in parts", mostFound)

// survey returns what has the words now. each is told of all that could go.
func (s *Service) survey(ctx context.Context, w sought.Words, each func(erase.Found)) (*Survey, error) {
	survey, seen := &Survey{}, make(map[[2]string]bool)
	err := s.search(ctx, w, func(hits []hit) error {
		for _, h := range hits {
			id := [2]string{h.Kind, h.Name}
			if seen[id] {
				continue
			}
			seen[id] = true
			if h.Erase == nil {
				survey.Stays = count(survey.Stays, h.Found)
				continue
			}
			survey.Goes = count(survey.Goes, h.Found)
			survey.Peers = union(survey.Peers, h.Peers)
			each(h.Found)
		}
		if len(seen) > mostFound {
			return errTooMany
		}
		return nil
	})
	return survey, err
}

// count names only what has an id. Another name could be the words themselves.
func count(kinds []*Kind, f erase.Found) []*Kind {
	i := slices.IndexFunc(kinds, func(k *Kind) bool { return k.Kind == f.Kind })
	if i < 0 {
		i, kinds = len(kinds), append(kinds, &Kind{Kind: f.Kind})
	}
	k := kinds[i]
	k.Count++
	if named := f.Erase != nil && f.Kind != "text" || f.Kind == "fact"; named && len(k.Names) < namesListed {
		k.Names = append(k.Names, f.Name)
	}
	return kinds
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

var effects = map[string]string{
	"ask":       "loses its text, its reply, its journey and its hops, and is stopped if it is at work",
	"hold":      "loses its words and its arguments, and is cancelled if it is open",
	"call":      "loses its arguments or its result, whichever has the words",
	"note":      "is deleted",
	"marker":    "loses its words",
	"intention": "rests for good, and loses its words",
	"text":      "are deleted from beside the facts that commit to them",
}

func (s *Survey) touches() (touches []*hold.Touch) {
	for _, k := range s.GetGoes() {
		for _, name := range k.Names {
			touches = append(touches, &hold.Touch{Kind: k.Kind, Name: name, Words: effects[k.Kind]})
		}
		switch more := k.Count - uint64(len(k.Names)); {
		case k.Kind == "text":
			touches = append(touches, &hold.Touch{Kind: k.Kind, Words: fmt.Sprint(more, " ", effects[k.Kind])})
		case more > 0:
			touches = append(touches, &hold.Touch{Kind: k.Kind, Words: fmt.Sprint(more, " more, likewise")})
		}
	}
	for _, name := range s.GetPeers() {
		touches = append(touches, &hold.Touch{Kind: "peer", Name: name, Words: "is sent the words, and asked to erase them"})
	}
	return append(touches, &hold.Touch{Kind: "beyond reach", Words: s.describeStays()})
}

func (s *Survey) describeStays() string {
	stays := []string{"earlier backups and exports", "whatever models and tools were sent"}
	for _, k := range s.GetStays() {
		if k.Kind == "fact" {
			stays = append(stays, fmt.Sprintf("%s with the words in clear (%s)",
				rpc.Count(k.Count, "fact"), strings.Join(k.Names[:min(len(k.Names), 10)], ", ")))
		} else {
			stays = append(stays, fmt.Sprintf("%s of the kind %s", rpc.Count(k.Count, "row"), k.Kind))
		}
	}
	return rpc.Series(stays, "and")
}

func describe(kinds []*Kind) string {
	var counts []string
	for _, k := range kinds {
		counts = append(counts, rpc.Count(k.Count, k.Kind))
	}
	if len(counts) == 0 {
		return "nothing"
	}
	return rpc.Series(counts, "and")
}
