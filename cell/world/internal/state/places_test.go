package state

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/space"
)

const places = 12

// randomGraph returns a graph of places named by number, some with no road, and
// the distance between each two by Floyd and Warshall's method.
func randomGraph(t *testing.T, random *rand.Rand) (_ *space.Space, apart [places][places]float64) {
	t.Helper()
	for a := range places {
		for b := range places {
			apart[a][b] = math.Inf(1)
		}
		apart[a][a] = 0
	}
	var edges []string
	for range places {
		a, b, weight := random.IntN(places-2), random.IntN(places-2), random.IntN(3)
		edges = append(edges, fmt.Sprintf(`{"from": "%d", "to": "%d", "weight": %d}`, a, b, weight))
		apart[a][b] = min(apart[a][b], float64(weight))
		apart[b][a] = apart[a][b]
	}
	for via := range places {
		for a := range places {
			for b := range places {
				apart[a][b] = min(apart[a][b], apart[a][via]+apart[via][b])
			}
		}
	}
	root, ok := doc.Parse(fmt.Appendf(nil, `{"spatial": {"type": "graph", "edges": [%s]}}`, strings.Join(edges, ",")))
	if !ok {
		t.Fatal(doc.Issues(root))
	}
	return space.Compile(root.Get("spatial"), root.Get("adjacency")), apart
}

func TestWithinFollowsEntitiesAroundAGraph(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		graph, apart := randomGraph(t, random)
		s, kind := New(&Schema{Space: graph}, limits.NewMeter(limits.Work), 0), &Type{}
		at := map[string]int{}
		for range 100 {
			id, place, reach := strconv.Itoa(random.IntN(20)), random.IntN(places), float64(random.IntN(4))
			switch e, chance := s.Entity(id), random.IntN(6); {
			case e == nil || chance == 0:
				s.Spawn(id, id, kind, strconv.Itoa(place), nil)
			case chance == 1:
				s.Despawn(e)
				delete(at, id)
				continue
			case chance == 2:
				s.Move(e, "")
				delete(at, id)
				continue
			default:
				s.Move(e, strconv.Itoa(place))
			}
			at[id] = place

			got, want := map[string]float64{}, map[string]float64{}
			for other, there := range at {
				if d := apart[place][there]; d <= reach {
					want[other] = d
				}
			}
			found := s.Within(nil, s.Entity(id), reach)
			for _, near := range found {
				got[near.Entity.ID()] = near.Distance
			}
			if len(found) != len(want) || !maps.Equal(got, want) {
				t.Fatalf("seed %d: within %v of place %d: got %d as %v, want %v", seed, reach, place, len(found), got, want)
			}
		}
	}
}
