package notify

import (
	"cmp"
	"slices"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

const (
	expiring = "expiring"
	// longestWarning is how long before its end a hold is expiring, unless a quarter of its life is less.
	longestWarning = time.Hour
)

var (
	notices   = raftstore.NewTable("webhook.notice", (*Notice).key)
	noticeDue = alarm.New(notices, "webhook.due", func(n *Notice) (int64, uint64) {
		return n.DueAt, cmp.Or(n.Seq, n.Hold)
	})
	owed   = raftstore.NewCounter("webhook#")
	queued = raftstore.NewCounter("notice#")
)

// firstSeq keeps the places of notifiers' notices apart from those of the webhook's, which are their holds'.
const firstSeq = 1 << 63

func (n *Notice) key() raftstore.Key {
	if n.Notifier == "" {
		return raftstore.Num(n.Hold)
	}
	return raftstore.Num(n.Hold).Text(n.Event).Text(n.Notifier)
}

func owedKey(name string) raftstore.Key {
	if name == "" {
		return ""
	}
	return raftstore.Text(name)
}

func (n *Notice) event() string { return cmp.Or(n.Event, hold.Open) }

// queue is the hold.Listener that gives each notifier the notices that it wants.
func queue(tx *raftstore.Tx, h *hold.Hold) {
	now := tx.Now().UnixNano()
	if h.Status == hold.Open && webhooks.Has(tx, "") {
		(&Notice{Hold: h.Seq, DueAt: now}).add(tx)
	}
	for _, spec := range All(tx) {
		tell := func(event string, at int64) {
			if wants(spec, h, event) {
				n := &Notice{Hold: h.Seq, Notifier: spec.Name, Event: event, DueAt: at, Seq: firstSeq + queued.Add(tx, "", 1)}
				n.add(tx)
			}
		}
		tell(h.Status, now)
		if h.Status == hold.Open {
			tell(expiring, h.ExpiresAt-min((h.ExpiresAt-now)/4, int64(longestWarning)))
		} else {
			(&Notice{Hold: h.Seq, Notifier: spec.Name, Event: expiring}).remove(tx)
		}
	}
}

func wants(spec manifest.Notifier, h *hold.Hold, event string) bool {
	named := cmp.Or(map[string]string{hold.Open: "opened", expiring: expiring, hold.Unknown: "unknown"}[event], "decided")
	madeIt := func(policy string) bool { return slices.Contains(h.Policies, policy) }
	return token.Scope(spec.Scope).Contains(token.Scope(h.Scope)) &&
		(len(spec.Policies) == 0 || slices.ContainsFunc(spec.Policies, madeIt)) &&
		(len(spec.Events) == 0 || slices.Contains(spec.Events, named))
}

// A warning of expiry is not counted as owed, since most are never due.

func (n *Notice) add(tx *raftstore.Tx) {
	if n.Event != expiring && !notices.Has(tx, n.key()) {
		owed.Add(tx, owedKey(n.Notifier), 1)
	}
	notices.Put(tx, n)
}

func (n *Notice) remove(tx *raftstore.Tx) {
	if !notices.Has(tx, n.key()) {
		return
	}
	notices.Delete(tx, n.key())
	if n.Event != expiring {
		owed.Add(tx, owedKey(n.Notifier), -1)
	}
}

// putOff has a notice wait, unless it has been removed meanwhile.
func (n *Notice) putOff(tx *raftstore.Tx, until int64) {
	if notices.Has(tx, n.key()) {
		n.DueAt = until
		notices.Put(tx, n)
	}
}
