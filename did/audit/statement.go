package audit

import (
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
)

// A statement is what a signature covers.
type statement struct {
	purpose string
	fields  map[string]any
}

func (s statement) sign(key *did.Key) ([]byte, error) {
	canonical, err := canon.Marshal(s.fields)
	if err != nil {
		return nil, err
	}
	return key.Sign(s.purpose, canonical), nil
}

func (s statement) verify(signer did.DID, signature []byte) error {
	canonical, err := canon.Marshal(s.fields)
	if err != nil {
		return err
	}
	return signer.Verify(s.purpose, canonical, signature)
}
