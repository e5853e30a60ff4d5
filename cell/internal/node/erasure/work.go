package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/text/sought"
	"github.com/cellward/cellward/raftstore"
)

const (
	// Work that goes on meanwhile may copy the words to where a pass has been, so there is another until one finds
	// nothing. mostPasses bounds that, for a cell that is still being sent them.
	mostPasses = 4
	batchHits  = 128

	// filesWait is how long an erasure's reply waits for every node's files.
	filesWait = 30 * time.Second
	filesLook = 200 * time.Millisecond
)

// loop does the erasures that are due, one at a time. Each step is safe to repeat. It runs on the leader.
func (s *Service) loop(ctx context.Context) error {
	return wait.Loop(ctx, s.Store, func() (wait.Next, error) {
		j := &job{Service: s}
		err := s.Store.Peek(func(tx *raftstore.Tx) error {
			for j.Erasure = range due.Scan(tx, raftstore.Range{}) {
				break
			}
			return nil
		})
		if err != nil || j.Erasure == nil {
			return wait.OnChange, err
		}
		if j.Scrub != 0 {
			return wait.Now, j.finish(ctx)
		}
		return wait.Now, j.erase(ctx)
	}, erasures.All())
}

// A job is an erasure that is being done. If one of its updates fails, it is read afresh.
type job struct {
	*Service
	*Erasure

	text  string
	words sought.Words
}

// erase takes the words out of the state, and has every node scrub its files.
func (j *job) erase(ctx context.Context) (err error) {
	j.text, j.words, err = j.wordsOf(j.Erasure)
	if err != nil {
		return err
	}
	for pass, found := 0, true; found && pass < mostPasses; pass++ {
		found = false
		err := j.search(ctx, j.words, func(hits []hit) error {
			hits = slices.DeleteFunc(hits, func(h hit) bool { return !j.may(h.Found) })
			found = found || len(hits) > 0
			return j.eraseAll(ctx, hits)
		})
		if err != nil {
			return err
		}
	}
	peersToo := false
	left, err := j.survey(ctx, j.words, func(f erase.Found) {
		peersToo = peersToo || j.isPeers(f) || slices.Contains(f.Peers, j.Peer)
	})
	if err != nil && !errors.Is(err, errTooMany) {
		return err
	}
	return j.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if j.Ask == 0 && peersToo {
			if err := j.askPeople(tx, left); err != nil {
				return err
			}
		}
		j.Survey, j.SealedWords, j.Scrub = left, nil, raftstore.Scrub(tx)
		erasures.Put(tx, j.Erasure)
		return nil
	})
}

func (j *job) isPeers(f erase.Found) bool {
	return j.ForPeer != "" && strings.HasPrefix(f.For, j.ForPeer)
}

// may reports whether the job may erase something. With nobody's Yes, a peer erases only what came of its own asks,
// and none of the account of what this cell decided or did.
func (j *job) may(f erase.Found) bool {
	return f.Erase != nil && (j.Ask != 0 || j.isPeers(f) && !f.Evidence)
}

func (j *job) eraseAll(ctx context.Context, hits []hit) error {
	for len(hits) > 0 {
		err := j.Store.Update(ctx, func(tx *raftstore.Tx) (err error) {
			hits, err = j.eraseBatch(tx, hits)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eraseBatch returns the hits that it had no room for.
func (j *job) eraseBatch(tx *raftstore.Tx, hits []hit) (rest []hit, err error) {
	cause, err := j.cause(tx)
	if err != nil {
		return nil, err
	}
	erased := make(map[string][]string)
	for n := 0; len(hits) > 0 && n < batchHits && !tx.Full(); n, hits = n+1, hits[1:] {
		f := hits[0].place.Look(tx, hits[0].key, j.words)
		if f == nil || !j.may(*f) {
			continue
		}
		if err := f.Erase(tx, cause); err != nil {
			return nil, fmt.Errorf("erase from %s %s: %w", f.Kind, f.Name, err)
		}
		if err := j.askPeers(tx, f.Peers); err != nil {
			return nil, err
		}
		erased[f.Kind] = append(erased[f.Kind], f.Name)
	}
	return hits, j.record(tx, cause, erased)
}

func (j *job) record(tx *raftstore.Tx, cause record.Cause, erased map[string][]string) error {
	if len(erased) == 0 {
		return nil
	}
	if j.Erased == nil {
		j.Erased = make(map[string]uint64)
	}
	subject := record.Subject{"hold": j.HoldId}
	for kind, names := range erased {
		subject[kind+"s"] = names
		j.Erased[kind] += uint64(len(names))
	}
	erasures.Put(tx, j.Erasure)
	return cause.Append(tx, "words.erased", j.ref(), subject)
}

func (j *job) askPeers(tx *raftstore.Tx, names []string) error {
	for _, name := range names {
		if name == j.Peer || slices.Contains(j.Asked, name) {
			continue
		}
		j.Asked = append(j.Asked, name)
		if err := peer.AskToErase(tx, j.Cell(), name, j.Id, j.text); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) cause(tx *raftstore.Tx) (record.Cause, error) {
	if j.Ask == 0 {
		cause := record.OwnCause(j.Cell())
		cause.Chain = []string{strings.TrimSuffix(j.ForPeer, "/"), "cell " + j.Peer}
		return cause, nil
	}
	a, err := ask.Get(tx, j.Ask)
	if err != nil {
		return record.Cause{}, err
	}
	return j.Asks.Cause(a), nil
}

// askPeople holds for what a peer cannot erase by itself, unless it has too many such holds already.
func (j *job) askPeople(tx *raftstore.Tx, left *Survey) error {
	held := 0
	for other := range erasures.Scan(tx, raftstore.Range{}) {
		if other.Peer == j.Peer && !other.Due {
			held++
		}
	}
	if held >= mostOfAPeer {
		j.Log.Warn("a peer's erasure was not put to this cell's people, since too many wait", "peer", j.Peer)
		return nil
	}
	rest := &Erasure{Id: rpc.NewID(), Survey: left, Peer: j.Peer}
	left.Peers = slices.DeleteFunc(left.Peers, func(name string) bool { return name == j.Peer })
	rest.SealedWords = j.Cell().Vault.Seal(rest.label(), []byte(j.text))
	erasures.Put(tx, rest)
	words := "erase some words, as cell " + j.Peer + " asks"
	a, err := j.Asks.BeginOwn(tx, principal.OfKernel(j.Cell().Scope), record.OwnCause(j.Cell()).Marker, words)
	if err != nil || a.Ended() {
		erasures.Delete(tx, rest.key())
		return err
	}
	return j.deed.Ask(tx, a, request{rest.Id})
}

// finish waits a while for the nodes' files, and says how it went.
func (j *job) finish(ctx context.Context) error {
	var behind []string
	deadline := time.Now().Add(filesWait)
	err := wait.Loop(ctx, j.Store, func() (_ wait.Next, err error) {
		behind, err = j.Store.Unscrubbed(ctx, j.Scrub)
		if len(behind) == 0 || time.Now().After(deadline) {
			return wait.Done, err
		}
		return wait.Within(filesLook), err
	})
	if err != nil {
		return err
	}
	return j.Store.Update(ctx, func(tx *raftstore.Tx) error { return j.end(tx, behind) })
}

func (j *job) end(tx *raftstore.Tx, behind []string) error {
	erasures.Delete(tx, j.key())
	cause, err := j.cause(tx)
	if err != nil {
		return err
	}
	var erased []*Kind
	for _, kind := range slices.Sorted(maps.Keys(j.Erased)) {
		erased = append(erased, &Kind{Kind: kind, Count: j.Erased[kind]})
	}
	err = cause.Append(tx, "words.erasure-done", j.ref(), record.Subject{
		"hold": j.HoldId, "erased": tally(erased), "remain": tally(slices.Concat(j.Survey.Goes, j.Survey.Stays)),
		"peers": append([]string{}, j.Asked...), "nodes_behind": append([]string{}, behind...),
	})
	if err != nil || j.Ask == 0 {
		return err
	}
	a, err := ask.Get(tx, j.Ask)
	if err != nil || a.Ended() {
		return err
	}
	return j.Asks.Answer(tx, a, j.report(erased, behind))
}

func tally(kinds []*Kind) map[string]any {
	counts := make(map[string]any)
	for _, k := range kinds {
		counts[k.Kind] = k.Count
	}
	return counts
}

func (j *job) report(erased []*Kind, behind []string) string {
	lines := []string{"Erased the words from " + describe(erased) + "."}
	if len(behind) == 0 {
		lines = append(lines, "They are gone from every node's files.")
	} else {
		lines = append(lines, "The files of "+rpc.Series(behind, "and")+" may have them still. "+
			"A node rids its files of them as soon as it can.")
	}
	if len(j.Asked) > 0 {
		lines = append(lines, "Asked cell "+rpc.Series(j.Asked, "and")+" to do the same.")
	}
	if len(j.Survey.Goes) > 0 {
		lines = append(lines, "They keep coming, and are in "+describe(j.Survey.Goes)+" again.")
	}
	return strings.Join(append(lines, "Beyond reach: "+j.Survey.describeStays()+"."), "\n")
}
