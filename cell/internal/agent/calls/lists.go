package calls

import (
	"hash/crc32"
	"iter"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/search"
	"github.com/cellward/cellward/cell/internal/text/argvalue"
	"github.com/cellward/cellward/raftstore"
)

// This file finds the calls that a search need look at. A list may have more than those sought, and never fewer.

// mostMentions bounds what one call writes. One with more values is listed under manyValues, where every search looks.
const (
	mostMentions = 16
	manyValues   = 0
)

var mentions = raftstore.NewTable("call.value", func(m *Mention) raftstore.Key {
	return raftstore.Num(uint64(m.Hash)) + m.callKey()
})

func (m *Mention) callKey() raftstore.Key { return raftstore.Num(uint64(m.At)).Num(m.Seq) }

// hashOf is short, so that the index does not keep the value.
func hashOf(value string) uint32 { return crc32.ChecksumIEEE([]byte(value))>>8 + 1 }

func (c *Call) putMentions(tx *raftstore.Tx) {
	arguments, _ := record.AttachedText(tx, c.Arguments) // any fault but a missing row is kept by the transaction
	values := argvalue.Of(arguments)
	if len(values) > mostMentions {
		c.Mentions = []uint32{manyValues}
		values = nil
	}
	for _, value := range values {
		c.Mentions = append(c.Mentions, hashOf(value))
	}
	for _, hash := range c.Mentions {
		mentions.Put(tx, &Mention{Hash: hash, At: c.At, Seq: c.Seq})
	}
}

// A list yields calls that come before a key, newest first.
type list func(before raftstore.Key) iter.Seq[*Call]

// listFor returns a list that has all the calls of a query's tool, person and value.
func listFor(tx *raftstore.Tx, q search.Query) list {
	var all []list
	if q.Value != "" {
		with := func(hash uint32) list { return listOf(tx, pointedAt(mentions), raftstore.Num(uint64(hash))) }
		all = append(all, either(with(hashOf(q.Value)), with(manyValues)))
	}
	if server, whole := strings.CutSuffix(q.Act, "/*"); whole {
		all = append(all, listOf(tx, byServer.Scan, raftstore.Text(server)))
	} else if q.Act != "" {
		all = append(all, listOf(tx, byTool.Scan, raftstore.Text(q.Act)))
	}
	if q.Person != "" {
		all = append(all, listOf(tx, pointedAt(parts), raftstore.Text(q.Person)))
	}
	switch len(all) {
	case 0:
		return listOf(tx, calls.Scan, "")
	case 1:
		return all[0]
	}
	return common(all)
}

type scan = func(*raftstore.Tx, raftstore.Range) iter.Seq[*Call]

func listOf(tx *raftstore.Tx, rows scan, prefix raftstore.Key) list {
	return func(before raftstore.Key) iter.Seq[*Call] {
		return rows(tx, raftstore.Range{Prefix: prefix, After: prefix + before, Reverse: true})
	}
}

// A pointer is a row that stands for a call.
type pointer interface {
	proto.Message
	callKey() raftstore.Key
}

func pointedAt[P pointer](table *raftstore.Table[P]) scan {
	return func(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Call] {
		return func(yield func(*Call) bool) {
			for p := range table.Scan(tx, r) {
				c, err := calls.Get(tx, p.callKey()) // any fault but a missing row is kept by the transaction
				if err == nil && !yield(c) {
					return
				}
			}
		}
	}
}

// first returns nil if the list has nothing before the key.
func (l list) first(before raftstore.Key) *Call {
	for c := range l(before) {
		return c
	}
	return nil
}

// stepping makes a list of a function that gives its first call before a key.
func stepping(first func(before raftstore.Key) *Call) list {
	return func(before raftstore.Key) iter.Seq[*Call] {
		return func(yield func(*Call) bool) {
			for c := first(before); c != nil && yield(c); {
				c = first(c.key())
			}
		}
	}
}

func either(a, b list) list {
	return stepping(func(before raftstore.Key) *Call {
		x, y := a.first(before), b.first(before)
		if x == nil || y != nil && y.key() > x.key() {
			return y
		}
		return x
	})
}

// common has all that every list has. Each step passes over whatever is newer than the first of any list,
// so it takes no more steps than the shortest has calls.
func common(all []list) list {
	return stepping(func(before raftstore.Key) (oldest *Call) {
		for _, l := range all {
			c := l.first(before)
			if c == nil {
				return nil
			}
			if oldest == nil || c.key() < oldest.key() {
				oldest = c
			}
		}
		return oldest
	})
}
