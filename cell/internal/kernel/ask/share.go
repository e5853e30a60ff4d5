package ask

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cellward/cellward/raftstore"
)

// liveByShare counts each asker's asks that have not ended.
var liveByShare = raftstore.NewCounter("ask.share#")

// takeShare counts a new ask as live, and says why the cell has no room for it, or "".
func (m *Manager) takeShare(tx *raftstore.Tx, a *Ask, f Filing) (full string) {
	// What a person says to the kernel is how load is stopped, so nobody else's load may refuse it.
	governing := a.Office == Kernel && f.AtDoor && (f.Governs || a.Principal().Direct())
	a.Share = a.shareName(governing)
	live := counts.Add(tx, liveCount, 1)
	own := liveByShare.Add(tx, raftstore.Text(a.Share), 1)

	most := cmp.Or(m.MaxLive, defaultMaxLive)
	switch {
	case a.Office == Kernel && !f.AtDoor: // the kernel's own part in work that has been let in
		return ""
	case own > most/shares:
		return fmt.Sprintf("this asker has %d asks that have not ended, which is its share of the cell; "+
			"try again when some have", most/shares)
	case governing:
		return ""
	case live > most:
		return fmt.Sprintf("the cell has %d asks that have not ended; try again when some have", most)
	case a.IsRoot(): // work that has been let in may finish
		return m.Disks.NoRoom()
	}
	return ""
}

// shareName names whose share an ask is counted in. A peer has one, whoever it says is asking.
func (a *Ask) shareName(governing bool) string {
	switch p := a.Principal(); {
	case a.ForPeer != "":
		peer, _, _ := strings.Cut(a.ForPeer, "/")
		return "peer " + peer
	case governing && p.InPerson():
		return "governing " + a.AskedBy
	case p.InPerson():
		return "person " + a.AskedBy
	case governing:
		return "governing for " + a.AskedBy
	}
	return "for " + a.AskedBy // by their tokens and intentions
}

// leaveShare counts an ask as ended. One that was stored in format 1 is in no share.
func (a *Ask) leaveShare(tx *raftstore.Tx) {
	counts.Add(tx, liveCount, -1)
	if a.Share != "" {
		liveByShare.Add(tx, raftstore.Text(a.Share), -1)
		a.Share = ""
	}
}
