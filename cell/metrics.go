package cell

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/raftstore"
)

// Metrics returns the node's figures, which are read afresh at each scrape.
// Those of asks and peers come from replicated state, so every node gives them.
func (n *Node) Metrics() prometheus.Collector { return collector{n} }

type collector struct{ n *Node }

// Describe says nothing, which Prometheus allows of a collector whose series come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(ch chan<- prometheus.Metric) {
	out := samples(ch)
	c.collectRaft(out)
	c.n.runner.Metrics().Collect(ch)
	if disk := c.n.stats.Disk(); disk != nil {
		out.gauge("disk_used_bytes", "Bytes in use on the file system of the node's directory.", float64(disk.Used))
		out.gauge("disk_free_bytes", "Bytes that the node can still write there.", float64(disk.Free))
		out.gauge("disk_low", "Whether that file system is nearly full.", flag(disk.Low()))
	}
	out.counter("seam_repeats_total", "Messages that a peer delivered again, to no effect.",
		c.n.router.Repeats.Asks.Load(), "kind", "ask")
	out.counter("seam_repeats_total", "Messages that a peer delivered again, to no effect.",
		c.n.router.Repeats.Replies.Load(), "kind", "reply")
	// A store that cannot be read has stopped the node, and the scrape with it.
	_ = c.n.store.Peek(func(tx *raftstore.Tx) error {
		filed, live := ask.Count(tx)
		out.counter("asks_total", "Asks filed in the cell.", filed)
		out.counter("facts_total", "Facts in the record.", record.Size(tx))
		out.gauge("asks_live", "Asks that have not ended.", float64(live))
		open, unknown := hold.Count(tx, hold.Open), hold.Count(tx, hold.Unknown)
		out.gauge("holds_open", "Holds that wait for a Yes.", float64(open))
		out.gauge("holds_unknown", "Holds whose outcome is unknown.", float64(unknown))
		out.gauge("notifiers_failing", "Notifiers whose latest attempt failed.", float64(len(notify.Failing(tx))))
		waiting := int64(live) - int64(open+unknown)
		for _, p := range peer.List(tx) {
			waiting -= int64(p.Unanswered)
			out.gauge("peer_up", "Whether the seam to a peer is up.", flag(p.State == "up"), "peer", p.Name)
			out.gauge("peer_alarm", "Whether a peer's record contradicts a checkpoint that it signed.",
				flag(p.Alarm != ""), "peer", p.Name)
			out.gauge("peer_unanswered_asks", "Asks that a peer has yet to answer.", float64(p.Unanswered), "peer", p.Name)
			out.gauge("peer_parked_asks", "Asks parked for a peer.", float64(p.Parked), "peer", p.Name)
			out.gauge("peer_oldest_ask_age_seconds", "How long the oldest of a peer's unanswered asks has waited.",
				peer.OldestWait(tx, p.Name).Seconds(), "peer", p.Name)
		}
		out.gauge("asks_waiting", "Asks that wait for this cell's own bodies, and for no person.", float64(max(waiting, 0)))
		for _, w := range watch.All(tx) {
			out.gauge("watch_red", "Whether a watch is red.", flag(len(w.Reds) > 0), "watch", w.Name)
		}
		for name, m := range measure.Read(tx) {
			if value := m.Value(); value != nil {
				out.gauge("measurement", "One of the five measurements, while it is known.", *value, "name", name)
			}
		}
		return nil
	})
}

func (c collector) collectRaft(out samples) {
	leader, _ := c.n.store.Leader()
	stats := c.n.store.Stats()
	members, _ := c.n.store.Members()
	voters := 0.0
	for _, m := range members {
		voters += flag(m.Voter)
	}
	out.gauge("ready", "Whether the node answers /readyz with 200.", flag(c.n.Ready() == nil))
	out.gauge("epoch", "The cell's epoch.", float64(c.n.store.Epoch()))
	out.gauge("raft_has_leader", "Whether the node knows a leader.", flag(leader.ID != ""))
	out.gauge("raft_is_leader", "Whether the node leads.", flag(leader.Here))
	out.gauge("raft_voters", "Voters in the cell.", voters)
	out.gauge("raft_term", "The Raft term, which rises with each election.", float64(stats.Term))
	out.gauge("raft_last_index", "The last entry in the node's log.", float64(stats.Logged))
	out.gauge("raft_commit_index", "The last entry that the node knows is committed.", float64(stats.Committed))
	out.gauge("raft_applied_index", "The last entry that the node has applied.", float64(stats.Applied))
	out.gauge("raft_snapshot_index", "The last entry that the node's snapshot covers.", float64(stats.Snapshot))
	out.gauge("state_bytes", "The size of the node's state on disk.", float64(stats.StateBytes))
}

type samples chan<- prometheus.Metric

// gauge sends one sample. label is nothing, or one name and its value.
func (s samples) gauge(name, help string, value float64, label ...string) {
	s.send(prometheus.GaugeValue, name, help, value, label)
}

func (s samples) counter(name, help string, value uint64, label ...string) {
	s.send(prometheus.CounterValue, name, help, float64(value), label)
}

func (s samples) send(kind prometheus.ValueType, name, help string, value float64, label []string) {
	names, values := label[:len(label)/2], label[len(label)/2:]
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("cellward_"+name, help, names, nil), kind, value, values...)
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
