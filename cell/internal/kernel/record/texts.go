package record

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/raftstore"
)

// A long text, such as a hold's arguments, is stored once under its hash. The facts and the rows that have
// it keep only that hash.

const (
	textsFormat = 2   // of rows; a node of an earlier one would take the text to be empty
	shortBytes  = 256 // a text up to this is cheaper to repeat than to look up
)

var texts = raftstore.NewTable("text", func(t *Text) raftstore.Key { return raftstore.Text(t.Sha256) })

// KeepText stores a text, unless it is stored already, and returns its hash. It returns "" for a text that the
// caller must keep itself: a short one, or any while a node of the cell has yet to be upgraded.
func KeepText(tx *raftstore.Tx, text []byte) string {
	if len(text) <= shortBytes || tx.Format() < textsFormat {
		return ""
	}
	hash := Hash(text)
	if texts.Has(tx, raftstore.Text(hash)) {
		tx.Spare(len(text))
	} else {
		texts.Put(tx, &Text{Sha256: hash, Bytes: text})
	}
	return hash
}

// KeptText returns the text for which KeepText gave a hash.
func KeptText(tx *raftstore.Tx, hash string) ([]byte, error) {
	t, err := texts.Get(tx, raftstore.Text(hash))
	if err != nil {
		// It does not wrap ErrNotFound, which would say that the row with the hash does not exist.
		return nil, fmt.Errorf("the text %s cannot be read: %s", hash, err.Error())
	}
	return t.Bytes, nil
}

// cutTexts takes the long strings of a subject out of its JSON.
func (e *Entry) cutTexts(tx *raftstore.Tx, subject Subject) error {
	if len(e.Subject) <= shortBytes {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(subject)) {
		text, _ := subject[name].(string)
		hash := KeepText(tx, []byte(text))
		if hash == "" {
			continue
		}
		quoted, err := canon.Marshal(text)
		if err != nil {
			return err
		}
		if before, after, ok := bytes.Cut(e.Subject, quoted); ok {
			e.Cuts = append(e.Cuts, &Cut{At: uint32(len(before)), Sha256: hash})
			e.Subject = slices.Concat(before, after)
		}
	}
	return nil
}

// restoreTexts undoes cutTexts.
func (e *Entry) restoreTexts(tx *raftstore.Tx) error {
	for _, cut := range slices.Backward(e.Cuts) {
		text, err := KeptText(tx, cut.Sha256)
		if err != nil {
			return err
		}
		quoted, err := canon.Marshal(string(text))
		if err != nil {
			return err
		}
		if int(cut.At) > len(e.Subject) {
			return fmt.Errorf("a text was cut from byte %d of a subject of %d", cut.At, len(e.Subject))
		}
		e.Subject = slices.Concat(e.Subject[:cut.At], quoted, e.Subject[cut.At:])
	}
	e.Cuts = nil
	return nil
}
