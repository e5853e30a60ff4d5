package record

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/wait"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/raftstore"
)

// This file is what peers have cosigned of this cell's record. Keeping one is no fact, or each would call for another.

// cosignPatience is how long an export waits for its witnesses.
const cosignPatience = 5 * time.Second

var (
	cosignatures = raftstore.NewTable("cosigned", func(c *Cosignature) raftstore.Key { return raftstore.Text(c.Witness) })
	wishes       = raftstore.NewTable("cosigned.wish", func(*Wish) raftstore.Key { return "" })

	// WitnessWanted is the topic that changes when an export waits to be cosigned.
	WitnessWanted = wishes.All()
)

// Witnesses says which peers could cosign now.
type Witnesses interface {
	Reachable(tx *raftstore.Tx, witness did.DID) bool
}

// KeepCosigned keeps a witness's latest note of this record.
func KeepCosigned(tx *raftstore.Tx, cell did.DID, w audit.Witnessed, note string) error {
	if w.Cell != cell || w.Size > Size(tx) || !provable(tx, w.Size) {
		return errors.New("the note is not of this record")
	}
	if root, err := tlog.TreeHash(int64(w.Size), hashReader{tx}); err != nil || root != w.Root {
		return cmp.Or(err, errors.New("the note is not of this record"))
	}
	cosignatures.Put(tx, &Cosignature{Witness: string(w.By), Epoch: w.Epoch, Size: w.Size, Note: note, Cell: string(cell)})
	return nil
}

// CosignedSize returns how much of the record a witness has cosigned in this epoch.
func CosignedSize(tx *raftstore.Tx, cell *identity.Cell, witness did.DID) uint64 {
	c, _ := cosignatures.Get(tx, raftstore.Text(string(witness))) // any fault but a missing row is kept by the transaction
	if !c.isOf(cell) {
		return 0
	}
	return c.Size
}

// isOf reports whether the note is of the cell's present epoch and key.
func (c *Cosignature) isOf(cell *identity.Cell) bool {
	return c.GetEpoch() == cell.Epoch && c.Cell == string(cell.Key.DID())
}

// publish returns a checkpoint as a note, which names the last head that any witness saw before this epoch,
// and the notes that they have cosigned in it.
func publish(tx *raftstore.Tx, cell *identity.Cell, c Checkpoint) (signed string, cosigned []string, err error) {
	n := audit.Note{Cell: cell.Key.DID(), Head: c.Head()}
	for row := range cosignatures.Scan(tx, raftstore.Range{}) {
		seen := audit.ReadNote(did.DID(row.Cell), row.Note)
		if row.isOf(cell) {
			cosigned = append(cosigned, row.Note)
		} else if seen.Epoch != c.Epoch {
			seen.Follows = seen.Head
		}
		n.Follows = latest(n.Follows, seen.Follows)
		n.Lost = latest(n.Lost, seen.Lost)
	}
	signed, err = n.Sign(cell.Key)
	return signed, cosigned, err
}

func latest(a, b audit.Head) audit.Head {
	if cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Size, b.Size)) < 0 {
		return b
	}
	return a
}

// awaitWitnesses gives those that have cosigned before, and can be reached, a while to cosign a size.
func (s *Exporter) awaitWitnesses(ctx context.Context, cell *identity.Cell, size uint64) error {
	return wait.UntilOr(ctx, s.Store, time.Now().Add(cosignPatience), func(tx *raftstore.Tx) (bool, error) {
		for c := range cosignatures.Scan(tx, raftstore.Range{}) {
			if (!c.isOf(cell) || c.Size < size) && s.Witnesses.Reachable(tx, did.DID(c.Witness)) {
				return false, nil
			}
		}
		return true, nil
	}, cosignatures.All())
}

// cosignedFor returns each witness's note of a checkpoint's epoch, with the proof that the two agree.
func cosignedFor(tx *raftstore.Tx, cell *identity.Cell, checkpoint Checkpoint) (all []audit.Cosigned, err error) {
	for c := range cosignatures.Scan(tx, raftstore.Range{}) {
		if !c.isOf(cell) || !provable(tx, c.Size) {
			continue
		}
		earlier, later := min(c.Size, checkpoint.Size), max(c.Size, checkpoint.Size)
		proof, err := tlog.ProveTree(int64(later), int64(earlier), hashReader{tx})
		if err != nil {
			return nil, err
		}
		all = append(all, audit.Cosigned{Witness: did.DID(c.Witness), Note: c.Note, Proof: proof})
	}
	return all, nil
}
