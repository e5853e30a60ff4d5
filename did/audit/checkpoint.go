package audit

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

// A Checkpoint is a cell's signed word on its whole record so far.
type Checkpoint struct {
	Epoch     uint64
	Size      uint64
	Root      tlog.Hash
	Signature []byte
}

func (c Checkpoint) statement(cell did.DID) statement {
	return statement{
		"checkpoint/v1", map[string]any{
			"did": string(cell), "epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:]),
		},
	}
}

// Sign sets c's signature.
func (c *Checkpoint) Sign(cell *did.Key) (err error) {
	c.Signature, err = c.statement(cell.DID()).sign(cell)
	return err
}

// Verify checks that cell signed c.
func (c Checkpoint) Verify(cell did.DID) error { return c.statement(cell).verify(cell, c.Signature) }

// Extends says how c contradicts an earlier checkpoint of its epoch, if it does.
func (c Checkpoint) Extends(earlier Checkpoint, proof tlog.TreeProof) error {
	switch {
	case c.Size > maxSize:
		return errors.New("its record claims an impossible size")
	case earlier.Size == 0:
		return nil
	case c.Size < earlier.Size:
		return fmt.Errorf("its record was rolled back: it signed %d facts, and now has %d", earlier.Size, c.Size)
	case tlog.CheckTree(proof, int64(c.Size), c.Root, int64(earlier.Size), earlier.Root) != nil:
		return fmt.Errorf("its record was rewritten: its first %d facts are not the ones that it signed", earlier.Size)
	}
	return nil
}

// Subject returns the checkpoint whole, as evidence in a fact or an export.
func (c Checkpoint) Subject() map[string]any {
	return map[string]any{
		"epoch": c.Epoch, "size": c.Size, "root": hex.EncodeToString(c.Root[:]),
		"signature": base64.StdEncoding.EncodeToString(c.Signature),
	}
}
