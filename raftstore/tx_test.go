package raftstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

// stall holds a node at a labelled point until the returned function is called.
func stall(n *node, point string) (release func()) {
	gate := make(chan struct{})
	n.hook(func(p string) {
		if p == point {
			<-gate
		}
	})
	release = sync.OnceFunc(func() { close(gate) })
	n.t.Cleanup(release)
	return release
}

// Reads, scans and indexes must agree with a map whether a row is committed, in flight
// or written by the transaction itself.
func TestTablesMatchAModel(t *testing.T) {
	n := newCluster(t, 1, nil).nodes[0]
	s, rng, model := n.open(), newRand(7), map[string]string{}
	term := must(s.termOf(t.Context()))
	word := func() string { return string(rune('a' + rng.IntN(12))) }

	step := func(tx *Tx) error {
		for range rng.IntN(4) {
			if key, value := word(), strings.Repeat(word(), 1+rng.IntN(2)); rng.IntN(3) > 0 {
				put := rows.Put
				if model[key] == "" {
					put = rows.Add
				}
				model[key] = value
				put(tx, row(key, value))
			} else {
				delete(model, key)
				rows.Delete(tx, Text(key))
			}
		}
		key := word()
		if m, _ := rows.Get(tx, Text(key)); strings.TrimPrefix(m.GetValue(), key+"=") != model[key] {
			return fmt.Errorf("got %v, want %q", m, model[key])
		}
		after, reverse, value := word(), rng.IntN(2) == 0, word()
		var want, wantIndexed, got, gotIndexed []string
		for _, key := range slices.Sorted(maps.Keys(model)) {
			if key != after && key < after == reverse {
				want = append(want, key+"="+model[key])
			}
			if model[key] == value {
				wantIndexed = append(wantIndexed, key)
			}
		}
		if reverse {
			slices.Reverse(want)
		}
		for m := range rows.Scan(tx, Range{After: Text(after), Reverse: reverse}) {
			got = append(got, m.GetValue())
		}
		for m := range byValue.Scan(tx, Range{Prefix: Text(value)}) {
			gotIndexed = append(gotIndexed, keyOf(m))
		}
		if !slices.Equal(got, want) || !slices.Equal(gotIndexed, wantIndexed) {
			return fmt.Errorf("scanned %v and %v, want %v and %v", got, gotIndexed, want, wantIndexed)
		}
		return nil
	}
	for range 100 {
		release := stall(n, "apply")
		for range rng.IntN(6) {
			_, err := term.submit(t.Context(), step)
			check(t, err)
		}
		release()
		check(t, s.Update(t.Context(), step))
	}
}

func TestAFailedTransactionWritesNothing(t *testing.T) {
	s := newCluster(t, 1, nil).nodes[0].open()
	for words, then := range map[string]func(*Tx) error{
		"aborted":    func(*Tx) error { return errAborted },
		"panicked":   func(*Tx) error { panic("bug") },
		"below zero": func(tx *Tx) error { return putting("sum", fmt.Sprint(tally.Add(tx, "", -1)))(tx) },
		"at most 16": func(tx *Tx) error { return putting("big", strings.Repeat("x", txBytes))(tx) },
	} {
		wantError(t, s.Update(t.Context(), func(tx *Tx) error {
			rows.Put(tx, row("k", "v"))
			return then(tx)
		}), words)
	}
	wantError(t, s.View(t.Context(), putting("k", "v")), "read-only")
	if got := peek(s, "k"); got != "" {
		t.Fatalf("a failed transaction wrote %q", got)
	}
}

func TestConcurrentUpdatesShareEntriesAndKeepTime(t *testing.T) {
	s := newCluster(t, 1, nil).nodes[0].open()
	before := s.state.head().accepted
	var last time.Time
	var clients sync.WaitGroup
	for range 64 {
		clients.Go(func() {
			for range 20 {
				if err := s.Update(t.Context(), func(tx *Tx) error {
					if tx.Now().Before(last) {
						return errors.New("time went back")
					}
					last = tx.Now()
					tally.Add(tx, "", 1)
					return nil
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	if got, entries := count(t, s), s.state.head().accepted-before; got != 1280 || entries > 640 {
		t.Fatalf("counted %d in %d entries, want 1280 in far fewer", got, entries)
	}
}

func count(t testing.TB, s *Store) (n uint64) {
	check(t, s.Peek(func(tx *Tx) error { n = tally.Get(tx, ""); return nil }))
	return n
}

func TestTheClockSurvivesAChangeOfLeader(t *testing.T) {
	c := newCluster(t, 3, nil)
	old, future := c.leader(), time.Now().Add(time.Hour)
	term := must(old.open().termOf(t.Context()))
	term.mu.Lock()
	term.clock = future // this leader's clock is an hour fast
	term.mu.Unlock()
	c.put("k", "v")
	old.crash()
	check(t, c.atLeader(func(s *Store) error {
		return s.Update(t.Context(), func(tx *Tx) error {
			if tx.Now().Before(future) {
				t.Errorf("time went back to %v", tx.Now())
			}
			return nil
		})
	}))
}

func TestAWriteMayCommitAfterLeadershipIsLost(t *testing.T) {
	c := newCluster(t, 3, nil)
	old := c.leader()
	once := func(tx *Tx) error {
		if !rows.Has(tx, Text("paid")) {
			rows.Put(tx, row("paid", "yes"))
			tally.Add(tx, "", 1)
		}
		return nil
	}
	release := stall(old, "apply")
	result := make(chan error, 1)
	go func() { result <- old.open().Update(t.Context(), once) }()
	eventually(t, "a follower applies the write", func() bool { return peek(c.others(old)[0].open(), "paid") == "yes" })
	c.isolate(old)
	if err := <-result; !errors.Is(err, ErrLeadershipLost) {
		t.Fatalf("got %v, want ErrLeadershipLost", err)
	}
	release()

	check(t, c.atLeader(func(s *Store) error { return s.Update(t.Context(), once) }, old))
	if got := count(t, c.leader(old).open()); got != 1 {
		t.Fatalf("paid %d times", got)
	}
}

func TestANewLeaderServesNothingUntilItHasCaughtUp(t *testing.T) {
	c := newCluster(t, 3, nil)
	old := c.leader()
	c.put("seat", "valid")
	c.awaitSameBytes()
	var releases []func()
	for _, n := range c.others(old) {
		releases = append(releases, stall(n, "apply"))
	}
	c.put("seat", "revoked")
	old.crash()

	var elected *Store
	eventually(t, "Raft elects another", func() bool {
		for _, n := range c.others(old) {
			if s := n.open(); s.replicating(s.raft.Load().CurrentTerm(), s.servers()[0].Address) {
				elected = s
			}
		}
		return elected != nil
	})
	if got := peek(elected, "seat"); got != "valid" {
		t.Fatalf("the test did not hold the new leader back: it has %q", got)
	}
	if err := elected.View(t.Context(), func(*Tx) error { return nil }); !errors.Is(err, ErrNotLeader) {
		t.Fatalf("a leader that is behind answered %v", err)
	}
	for _, release := range releases {
		release()
	}
	if got := peek(c.leader().open(), "seat"); got != "revoked" {
		t.Fatalf("the new leader has %q", got)
	}
}

func TestWorkBoundToALeadershipEndsWithIt(t *testing.T) {
	c := newCluster(t, 3, nil)
	first := c.leader()
	ctx, cancel, err := first.open().Lead(t.Context())
	check(t, err)
	defer cancel()
	check(t, first.open().Transfer(t.Context(), must(first.open().Heir(t.Context())).ID))
	check(t, c.atLeader(func(s *Store) error { return s.Transfer(t.Context(), first.open().ID()) }, first))
	c.leader(c.others(first)...)

	<-ctx.Done()
	if err := first.open().Update(context.WithoutCancel(ctx), putting("k", "v")); !errors.Is(err, ErrNotLeader) {
		t.Fatalf("an earlier leadership's update gave %v", err)
	}
}

func TestEachQueuedItemTakesEffectOnceAndInOrder(t *testing.T) {
	c := newCluster(t, 3, nil)
	const items = 3000
	for i := 0; i < items; i += 100 {
		check(t, c.atLeader(func(s *Store) error {
			return s.Update(t.Context(), func(tx *Tx) error {
				for n := i; n < i+100 && !rows.Has(tx, Text(fmt.Sprint(i))); n++ {
					chores.Push(tx, Text("lane"), wrapperspb.String(fmt.Sprint(n)))
					chores.Push(tx, Text("other lane"), wrapperspb.String("untouched"))
				}
				return putting(fmt.Sprint(i), "pushed")(tx)
			})
		}))
	}
	// Each leader is crashed with some of its work committed and some in flight.
	for done := uint64(0); done < items; {
		leader := c.leader()
		s := leader.open()
		ended := make(chan error, 1)
		go func() {
			ended <- chores.Work(t.Context(), s, Text("lane"), func(tx *Tx, m *wrapperspb.StringValue) error {
				if n := tally.Add(tx, "", 1) - 1; fmt.Sprint(n) != m.GetValue() {
					t.Errorf("item %s came at place %d", m.GetValue(), n)
				}
				return putting("padding", strings.Repeat("x", 2000))(tx)
			}, func(_ *Tx, _ *wrapperspb.StringValue, cause error) error { return cause })
		}()
		eventually(t, "some work is done", func() bool { return len(ended) > 0 || count(t, s) >= min(done+items/3, items) })
		done = count(t, s)
		leader.crash()
		<-ended
		leader.start()
	}
	c.awaitSameBytes()
	if got := count(t, c.leader().open()); got != items {
		t.Fatalf("%d items took effect, want %d", got, items)
	}
}

func TestABadItemDoesNotBlockItsLane(t *testing.T) {
	s := newCluster(t, 1, nil).nodes[0].open()
	check(t, s.Update(t.Context(), func(tx *Tx) error {
		chores.Push(tx, "", wrapperspb.String("bad"))
		chores.Push(tx, "", wrapperspb.String("good"))
		return nil
	}))
	go func() {
		_ = chores.Work(t.Context(), s, "", func(tx *Tx, m *wrapperspb.StringValue) error {
			rows.Put(tx, row(m.GetValue(), "done"))
			if m.GetValue() == "bad" {
				return errAborted
			}
			return nil
		}, func(tx *Tx, m *wrapperspb.StringValue, cause error) error {
			return putting("gave up", m.GetValue()+" "+cause.Error())(tx)
		})
	}()
	eventually(t, "the next item is handled", func() bool { return peek(s, "good") == "done" })
	if peek(s, "bad") != "" || peek(s, "gave up") != "bad aborted" {
		t.Fatalf("the bad item left %q and %q", peek(s, "bad"), peek(s, "gave up"))
	}
}

func TestAWatchFiresForItsRowAndItsTable(t *testing.T) {
	c := newCluster(t, 1, nil)
	s := c.nodes[0].open()
	one, other, all := s.Watch(rows.Row(Text("a"))), s.Watch(rows.Row(Text("b"))), s.Watch(rows.All())
	c.put("a", "1")
	if len(one.C) != 1 || len(all.C) != 1 || len(other.C) != 0 {
		t.Fatalf("row, table and other row fired %d, %d and %d times", len(one.C), len(all.C), len(other.C))
	}
}

func BenchmarkUpdate(b *testing.B) {
	s := newCluster(b, 3, func(cfg *Config) { onDisk(cfg); cfg.ElectionTimeout = 0 }).leader().open()
	value := wrapperspb.String(strings.Repeat("x", 500))
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			check(b, s.Update(b.Context(), func(tx *Tx) error { chores.Push(tx, "", value); return nil }))
		}
	})
}
