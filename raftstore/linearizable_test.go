package raftstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// The model is a set of registers. Every value written is distinct, and a swap
// returns the value that it replaced, so it shows what an update read.
type (
	call struct {
		verb       string // "view", "get" (an update that writes nothing), "swap" or "abort" (a swap that fails)
		key, value string
	}
	outcome struct {
		saw     string
		unknown bool
	}
)

var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			byKey[op.Input.(call).key] = append(byKey[op.Input.(call).key], op)
		}
		for _, ops := range byKey {
			parts = append(parts, ops)
		}
		return parts
	},
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		in, out := input.(call), output.(outcome)
		switch {
		case out.saw != state:
			return out.unknown, state // a swap that was dropped is put at a point where it does nothing
		case in.verb == "swap":
			return true, in.value
		}
		return true, state
	},
}

var errAborted = errors.New("aborted")

func (in call) run(ctx context.Context, s *Store) (out outcome, keep bool) {
	ran := false
	fn := func(tx *Tx) error {
		old, _ := rows.Get(tx, Text(in.key))
		out.saw, ran = valueOf(old), true
		if in.verb == "swap" || in.verb == "abort" {
			rows.Put(tx, row(in.key, in.value))
		}
		if in.verb == "abort" {
			return errAborted
		}
		return nil
	}
	transact := s.Update
	if in.verb == "view" {
		transact = s.View
	}
	err := transact(ctx, fn)
	out.unknown = err != nil && !errors.Is(err, errAborted)
	return out, !out.unknown || ran && in.verb == "swap"
}

func TestHistoriesAreLinearizableUnderCrashesAndPartitions(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { linearizable(t, seed) })
	}
}

func linearizable(t *testing.T, seed uint64) {
	c := newCluster(t, 3, func(cfg *Config) { cfg.SnapshotBytes = 4 << 10 })
	var (
		mu      sync.Mutex
		history []porcupine.Operation
		settled atomic.Int64
		clients sync.WaitGroup
		began   = time.Now()
	)
	ctx, stop := context.WithCancel(t.Context())
	defer clients.Wait()
	defer stop()
	for client := range 8 {
		clients.Go(func() {
			rng := newRand(seed*100 + uint64(client))
			for i := 0; ctx.Err() == nil; i++ {
				// Any node is tried, so a deposed leader gets its chance to answer.
				s := c.nodes[rng.IntN(3)].open()
				if s == nil {
					continue
				}
				in := call{
					strings.Fields("view get swap swap abort")[rng.IntN(5)], fmt.Sprint("k", rng.IntN(4)), fmt.Sprint(client, ".", i),
				}
				op := porcupine.Operation{ClientId: client, Input: in, Call: int64(time.Since(began))}
				out, keep := in.run(ctx, s)
				op.Output, op.Return = out, int64(time.Since(began))
				if out.unknown {
					op.Return = math.MaxInt64
					time.Sleep(time.Millisecond) // paces a client that is being refused
				} else {
					settled.Add(1)
				}
				if keep {
					mu.Lock()
					history = append(history, op)
					mu.Unlock()
				}
			}
		})
	}

	progress := func() {
		from := settled.Load()
		eventually(t, "clients make progress", func() bool { return settled.Load() > from+300 })
	}
	rng := newRand(seed)
	for _, fault := range rng.Perm(6) {
		progress()
		victim := c.leader()
		if fault%3 == 2 {
			victim = c.others(victim)[rng.IntN(2)]
		}
		if fault < 3 {
			victim.crash()
			progress()
			victim.start()
		} else {
			c.isolate(victim)
			progress()
			c.isolate()
		}
	}
	progress()
	stop()
	clients.Wait()
	c.awaitSameBytes()

	if result := porcupine.CheckOperationsTimeout(registers, history, time.Minute); result != porcupine.Ok {
		t.Fatalf("%d operations: %s", len(history), result)
	}
	t.Logf("%d operations are linearizable", len(history))
}

func TestTheModelRejectsStaleReadsAndLostWrites(t *testing.T) {
	op := func(at int64, verb, value, saw string) porcupine.Operation {
		return porcupine.Operation{Input: call{verb, "k", value}, Output: outcome{saw: saw}, Call: at, Return: at + 1}
	}
	for name, history := range map[string][]porcupine.Operation{
		"stale read":    {op(0, "swap", "a", ""), op(2, "view", "", "")},
		"lost update":   {op(0, "swap", "a", ""), op(0, "swap", "b", "")},
		"aborted write": {op(0, "abort", "a", ""), op(2, "get", "", "a")},
	} {
		if porcupine.CheckOperations(registers, history) {
			t.Errorf("a %s passed", name)
		}
	}
}
