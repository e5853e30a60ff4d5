package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// AttachedKey is where a subject has the commitments to its texts, by name.
const AttachedKey = "attached"

// SaltLength is that of every salt, so that no byte can pass between a salt and its text.
const SaltLength = 32

// A Text lies beside a fact, whose subject has only its commitment. So it can be erased while the
// record still verifies, and nobody can then test a guess at it.
type Text struct{ Salt, Text string }

// Commitment returns the SHA-256 of the salt and then the text, in hex.
func (t Text) Commitment() string {
	h := sha256.New()
	h.Write([]byte(t.Salt))
	h.Write([]byte(t.Text))
	return hex.EncodeToString(h.Sum(nil))
}

// Commitments returns those that a subject has, by name.
func Commitments(subject []byte) (byName map[string]string) {
	if !bytes.Contains(subject, []byte(`"`+AttachedKey+`":{`)) {
		return nil
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(subject, &fields) != nil || json.Unmarshal(fields[AttachedKey], &byName) != nil {
		return nil
	}
	return byName
}

// CheckAttached says which text is not the one that the subject commits to. It counts those that are absent.
func (f Fact) CheckAttached() (erased int, err error) {
	wanted := Commitments(f.Subject)
	for _, name := range slices.Sorted(maps.Keys(f.Attached)) {
		if t := f.Attached[name]; len(t.Salt) != SaltLength || t.Commitment() != wanted[name] {
			return 0, fmt.Errorf("its attached %.40q is not the text that it commits to", name)
		}
	}
	return len(wanted) - len(f.Attached), nil
}

func (f Fact) attachedObject() map[string]any {
	object := make(map[string]any, len(f.Attached))
	for name, t := range f.Attached {
		object[name] = map[string]any{"salt": t.Salt, "text": t.Text}
	}
	return object
}
