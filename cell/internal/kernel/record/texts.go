package record

import (
	"crypto/rand"
	"encoding/hex"
	"errors"

	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/raftstore"
)

// A hold's words, and a call's arguments and result, are attached to facts. Each is stored once, under a salted
// hash, and the facts and the rows that have it keep only that commitment.

// ApartFormat is the format of rows from which texts and the tree's hashes lie only in tables of their own.
// A node of an earlier one would not look there.
const ApartFormat = 2

var texts = raftstore.NewTable("text", func(t *Text) raftstore.Key { return raftstore.Text(t.Commitment) })

// Attach stores a text, and returns its commitment.
func Attach(tx *raftstore.Tx, text string) string {
	var salt [audit.SaltLength / 2]byte
	rand.Read(salt[:])
	t := audit.Text{Salt: hex.EncodeToString(salt[:]), Text: text}
	commitment := t.Commitment()
	texts.Put(tx, &Text{Commitment: commitment, Salt: t.Salt, Bytes: []byte(text)})
	return commitment
}

// With returns the subject, which now commits to a text under a name.
func With(subject Subject, name, commitment string) Subject {
	attached, _ := subject[audit.AttachedKey].(map[string]any)
	if attached == nil {
		attached = make(map[string]any)
	}
	attached[name] = commitment
	subject[audit.AttachedKey] = attached
	return subject
}

// AttachedText returns the text for which Attach gave a commitment, or Forgotten.
func AttachedText(tx *raftstore.Tx, commitment string) ([]byte, error) {
	t, err := texts.Get(tx, raftstore.Text(commitment))
	if errors.Is(err, raftstore.ErrNotFound) {
		return []byte(Forgotten), nil
	}
	return t.GetBytes(), err
}

// Forgotten stands in place of words that have been erased.
const Forgotten = "[forgotten]"

// Detach deletes texts, and their salts. The facts that commit to them still verify.
func Detach(tx *raftstore.Tx, commitments ...string) {
	for _, commitment := range commitments {
		if key := raftstore.Text(commitment); texts.Has(tx, key) {
			texts.Delete(tx, key)
		}
	}
}

// factWithTexts returns the fact with as many of its texts as the store has.
func (e *Entry) factWithTexts(tx *raftstore.Tx) audit.Fact {
	f := e.fact()
	for name, commitment := range audit.Commitments(e.Subject) {
		t, err := texts.Get(tx, raftstore.Text(commitment))
		if err != nil { // any fault but a missing row is kept by the transaction
			continue
		}
		if f.Attached == nil {
			f.Attached = make(map[string]audit.Text)
		}
		f.Attached[name] = audit.Text{Salt: t.Salt, Text: string(t.Bytes)}
	}
	return f
}
