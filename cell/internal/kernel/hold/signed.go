package hold

import (
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is a Yes that a passkey signs.

func (h *Hold) hash() string { return audit.HoldHash(h.Id, h.Act, h.Digest()) }

// given returns what came with a person's Yes to some holds, or nil if that is a passkey's answer and is refused.
// An answer is checked whatever the holds want, so that each is spent, and each replay is on the record.
func (m *Manager) given(
	tx *raftstore.Tx, person string, holds []string, digits string, answer *cellwardv1.PasskeyAnswer,
) (*code, error) {
	if answer == nil {
		return &code{digits: digits}, nil
	}
	signed, err := m.People.CheckPasskey(tx, person, holds, answer)
	if signed == nil || err != nil {
		return nil, err
	}
	return &code{right: true, signed: signed}, nil
}

// noteYes keeps the time of the Yes that the hold has just taken, and records any signature of it.
func (h *Hold) noteYes(tx *raftstore.Tx, by []string, signed *audit.SignedYes) error {
	yes := &Yes{Person: by[1], At: tx.Now().UnixNano()}
	h.YesTimes = append(h.YesTimes, yes)
	if signed == nil {
		return nil
	}
	yes.Passkey = audit.PasskeyID(signed.Key)
	h.AttachTexts(tx)
	return h.record(tx, "signed", by, record.With(signed.Subject(), "arguments", h.ArgumentsCommitment))
}
