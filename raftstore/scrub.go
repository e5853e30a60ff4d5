package raftstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/hashicorp/raft"
)

// What is deleted or overwritten lingers in a node's files: in the log, in Bolt's free pages, and in
// Pebble's older tables. A scrub writes all of those afresh.

var scrubs = NewCounter("~scrub#")

// Scrub has every node rid its files of all that was deleted or overwritten up to this transaction. A node that is
// down does so when it is back. Scrub returns a number for [Store.Unscrubbed].
func Scrub(tx *Tx) uint64 { return scrubs.Add(tx, "", 1) }

// Unscrubbed returns the names of the members that have not finished a Scrub, or do not answer.
func (s *Store) Unscrubbed(ctx context.Context, scrub uint64) (names []string, err error) {
	if s.memory != nil {
		return nil, nil
	}
	members, err := s.Members()
	for _, m := range members {
		info := s.info()
		if m.ID != info.ID {
			info, _ = s.port.probe(ctx, m.Addr)
		}
		if info.ID != m.ID || info.Scrubbed < scrub {
			names = append(names, m.Name)
		}
	}
	return names, err
}

func (s *Store) loopScrub(ctx context.Context) {
	asked := s.Watch(Topic(scrubs.prefix))
	defer asked.Close()
	for {
		var again <-chan time.Time
		if err := s.scrubIfOwed(ctx); err != nil && ctx.Err() == nil {
			s.quiet.warn("could not yet rid the files of what was erased", "error", err)
			again = time.After(scrubRetry)
		}
		select {
		case <-asked.C:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) scrubIfOwed(ctx context.Context) error {
	var asked uint64
	err := s.Peek(func(tx *Tx) error {
		asked = scrubs.Get(tx, "")
		return nil
	})
	if err != nil || asked <= s.identity().Scrubbed {
		return err
	}
	if err := s.state.scrub(ctx); err != nil {
		return fmt.Errorf("compact the state: %w", err)
	}
	if err := s.scrubLog(ctx); err != nil {
		return fmt.Errorf("write the log afresh: %w", err)
	}
	s.joining.Lock()
	defer s.joining.Unlock()
	id := s.identity()
	id.Scrubbed = asked
	return s.keepIdentity(id)
}

// scrubLog drops the entries that have been applied, and the pages that they were in.
func (s *Store) scrubLog(ctx context.Context) error {
	through := s.state.head().applied
	if !sleep(ctx, scrubGrace) {
		return context.Cause(ctx)
	}
	r := s.raft.Load()
	if r == nil {
		return errors.New("this node has yet to take part in its cell")
	}
	if held := s.log.bounds(); !held.empty() && held.first <= through {
		if err := await(ctx, r.Snapshot()); err != nil && !errors.Is(err, raft.ErrNothingNewToSnapshot) {
			return err
		}
		if meta := s.snapshots.latest(); meta == nil || meta.Index < through {
			return errors.New("the snapshot is behind the state")
		}
		if err := s.log.DeleteRange(held.first, through); err != nil {
			return err
		}
	}
	return s.log.rewrite()
}

// scrub writes every table of the state again. A compaction leaves alone a table that nothing newer overlaps,
// so the second follows a write to each.
func (st *state) scrub(ctx context.Context) error {
	db, err := st.acquire()
	if err != nil {
		return err
	}
	defer db.release()
	if err := st.touch(ctx, db, nil); err != nil {
		return err
	}
	if err := db.Flush(); err != nil {
		return err
	}
	old, err := db.tableFiles()
	if err != nil {
		return err
	}
	if err := db.compactAll(ctx); err != nil {
		return err
	}
	keys, err := db.firstKeys()
	if err != nil {
		return err
	}
	if err := st.touch(ctx, db, keys); err != nil {
		return err
	}
	if err := db.compactAll(ctx); err != nil {
		return err
	}
	return poll(ctx, "a reader still has an old table open", func() bool {
		now, err := db.tableFiles()
		return err == nil && !slices.ContainsFunc(now, func(name string) bool { return slices.Contains(old, name) })
	})
}

// touch writes some keys again as they are, and waits for the readers that began before that.
func (st *state) touch(ctx context.Context, db *database, keys [][]byte) error {
	written, err := st.writeAgain(db, append(keys, []byte(headKey)))
	if err != nil {
		return err
	}
	return poll(ctx, "an earlier reader, such as a backup, has yet to finish", func() bool {
		open := db.Metrics().Snapshots
		return open.Count == 0 || open.EarliestSeqNum >= written
	})
}

// writeAgain returns the sequence number that follows its writes.
func (st *state) writeAgain(db *database, keys [][]byte) (pebble.SeqNum, error) {
	st.applying.Lock()
	defer st.applying.Unlock()
	if st.db != db {
		return 0, errors.New("the state has been replaced")
	}
	batch := db.NewBatch()
	defer batch.Close()
	tx := &Tx{base: db}
	err := tx.run(func(tx *Tx) error {
		for _, key := range keys {
			value, err := tx.fetch(string(key))
			if err != nil {
				return err
			}
			if err := stage(batch, []write{{key: key, value: value}}); err != nil {
				return err
			}
		}
		return batch.Commit(pebble.NoSync)
	})
	st.replace(db, st.head(), nil)
	return batch.SeqNum() + pebble.SeqNum(len(keys)), err
}

func (db *database) compactAll(ctx context.Context) error {
	return db.Compact(ctx, []byte{0}, []byte{0xff}, false)
}

func (db *database) tableFiles() ([]string, error) {
	names, err := db.disk.fs.List(db.disk.path(db.name))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".sst") }), err
}

// firstKeys returns that of each table.
func (db *database) firstKeys() (keys [][]byte, err error) {
	levels, err := db.SSTables()
	for _, table := range slices.Concat(levels...) {
		keys = append(keys, table.Smallest.UserKey)
	}
	return keys, err
}

// poll waits a while for something that Pebble does not announce.
func poll(ctx context.Context, otherwise string, holds func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, scrubPatience, errors.New(otherwise))
	defer cancel()
	for !holds() {
		if !sleep(ctx, scrubLook) {
			return context.Cause(ctx)
		}
	}
	return nil
}
