package drill

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// newDice returns the chances of one part of a drill. Each part has its own, so
// that a seed gives the same choices however the parts interleave.
func newDice(seed uint64, part string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(part))
	return rand.New(rand.NewPCG(seed, h.Sum64()))
}

// fork returns dice for another goroutine.
func fork(dice *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(dice.Uint64(), dice.Uint64())) }

func pick[T any](dice *rand.Rand, from []T) T { return from[dice.IntN(len(from))] }

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return (least + time.Duration(dice.Int64N(int64(most-least)))).Round(time.Millisecond)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
