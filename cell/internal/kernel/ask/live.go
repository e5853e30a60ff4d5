package ask

import (
	"github.com/cellward/cellward/raftstore"
)

// StopOwn stops the living asks that the asker of a has made of a's target, within a's level, and returns them. It
// stops no more than most, or than the transaction has room for, and none that a itself follows from.
func (m *Manager) StopOwn(tx *raftstore.Tx, a *Ask, most int) (stopped []*Ask, err error) {
	spared := map[string]bool{a.Id: true}
	for above := a; above.Parent != ""; {
		if above, err = Find(tx, above.Parent); err != nil {
			return nil, err
		}
		spared[above.Id] = true
	}
	for _, seq := range a.othersOfAsker(tx, most) {
		if tx.NearLimit() {
			break
		}
		other, err := Get(tx, seq) // afresh, since stopping one ask may end another
		if err != nil {
			return nil, err
		}
		if other.Ended() || spared[other.Id] {
			continue
		}
		if err := m.Stop(tx, other, m.Cause(a).Chain); err != nil {
			return nil, err
		}
		stopped = append(stopped, other)
	}
	return stopped, nil
}

// othersOfAsker returns the places of living asks that have the asker and the target of a.
func (a *Ask) othersOfAsker(tx *raftstore.Tx, most int) (places []uint64) {
	for _, status := range living {
		for other := range byStatus.Scan(tx, raftstore.Range{Prefix: raftstore.Text(status)}) {
			own := other.AskedBy == a.AskedBy && other.ForPeer == a.ForPeer && a.Level().Contains(other.Level())
			phrase := other.Office == Kernel && !IsOffice(other.Body) // addressed to a body, and done by the kernel
			if !own || phrase || other.Target() != a.Target() || other.Seq == a.Seq {
				continue
			}
			places = append(places, other.Seq)
			if len(places) == most {
				return places
			}
		}
	}
	return places
}
