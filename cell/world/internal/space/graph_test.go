package space

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFrontierGivesTheNearestFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var open frontier
	var want []float64
	for range 5000 {
		if len(want) == 0 || random.IntN(5) < 3 {
			d := float64(random.IntN(100))
			i, _ := slices.BinarySearch(want, d)
			open, want = open.push(stop{distance: d}), slices.Insert(want, i, d)
			continue
		}
		if open[0].distance != want[0] {
			t.Fatalf("got %v, want %v", open[0].distance, want[0])
		}
		open, want = open.pop(), want[1:]
	}
}
