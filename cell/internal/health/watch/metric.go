package watch

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/health/inspect"
	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel/allowance"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/raftstore"
)

// The metrics that have a built-in watch, besides the measurements.
const (
	unhealthyTools = "unhealthy-tools"
	unhealthyMinds = "unhealthy-minds"
	witnessAlarms  = "witness-alarms"
	peersDown      = "peers-down"
	nodesDown      = "nodes-down"
	disksLow       = "disks-low"
	recordFaults   = "record-faults"

	spentAllowances  = "spent-allowances"
	failingNotifiers = "failing-notifiers"
)

// worldMark begins the metric of a world's variable.
const worldMark = "world:"

// The kinds of subject. A subject is a kind, a space and a name.
const (
	Server = "server"
	Mind   = "mind"
	Peer   = "peer"
	Node   = "node"
)

// A reading is a metric at one time.
type reading struct {
	value *float64 // nil while unknown
	words string
	// suspects has the things that the value counts, with what is wrong with each.
	suspects map[string]string
	// scope is the level that it is of, unless that is the whole cell.
	scope string
	// early is set until a new leader has had word from the nodes. It changes nothing.
	early bool
}

// A gauge reads the metrics in one transaction.
type gauge struct {
	tx           *raftstore.Tx
	nodes        *nodestat.Reading
	measurements func() map[string]measure.Measurement
}

func newGauge(tx *raftstore.Tx, p *nodestat.Reading) gauge {
	return gauge{tx, p, sync.OnceValue(func() map[string]measure.Measurement { return measure.Read(tx) })}
}

type metric struct {
	about string
	read  func(gauge) reading
}

var metrics = map[string]metric{
	unhealthyTools: {"MCP servers that are unhealthy", gauge.servers},
	unhealthyMinds: {"Minds whose last call failed, and for which none stands in", gauge.minds},
	witnessAlarms:  {"Peers whose record contradicts a checkpoint that they signed", gauge.alarms},
	peersDown:      {"Peers that are down or refused, and were not cut on purpose", gauge.lostPeers},
	recordFaults: {"1 if Compliance has found the record not to match its hashes, and otherwise 0", func(g gauge) reading {
		if fault := inspect.RecordFault(g.tx); fault != "" {
			return reading{value: new(1.0), words: "the record does not check: " + fault}
		}
		return counted(0, "fault", "found in the record")
	}},
	spentAllowances:  {"Roots that used up their allowance of asks in the last hour", gauge.allowances},
	failingNotifiers: {"Notifiers, and the webhook, whose latest attempt failed", gauge.notifiers},
	"parked-asks":    {"Asks that are parked for a peer", gauge.parked},
	nodesDown:        {"Voters that do not answer the leader", ofNodes(downNodes)},
	disksLow:         {"Voters whose disk is nearly full", ofNodes(lowDisks)},
	"nodes": {"Voters that answer the leader, itself included", ofNodes(func(p *nodestat.Reading) reading {
		return counted(len(p.Up), "voter", "up")
	})},
	"door-latency": {
		"Milliseconds within which 95 in 100 calls were answered, over 5 minutes; calls that ask to wait are left out",
		ofNodes(latency),
	},
	"refused-knocks": {"Requests that got 401 or 403, over 5 minutes", ofNodes(func(p *nodestat.Reading) reading {
		return counted(p.Refused, "knock", "refused in 5 minutes")
	})},
	"live-asks": {"Asks that have not ended", func(g gauge) reading {
		_, live := ask.Count(g.tx)
		return counted(live, "ask", "not yet ended")
	}},
	"open-holds": {"Holds that wait for a Yes", func(g gauge) reading {
		return counted(hold.Count(g.tx, hold.Open), "hold", "open")
	}},
	"unknown-holds": {"Holds whose outcome is unknown", func(g gauge) reading {
		return counted(hold.Count(g.tx, hold.Unknown), "hold", "with an unknown outcome")
	}},
	"spend": {"Dollars spent on minds in the last 24 hours", func(g gauge) reading {
		nanos, _ := mind.Spent(g.tx)
		return reading{value: new(float64(nanos) / 1e9), words: mind.Dollars(nanos) + " spent in 24 hours"}
	}},

	measure.Trust:      measured(measure.Trust, "Graded replies that passed"),
	measure.Recall:     measured(measure.Recall, "Served asks whose reply stands under a marker"),
	measure.Efficiency: measured(measure.Efficiency, "Asks served within their edge's time"),
	measure.Experience: measured(measure.Experience, "Thumbs up among thumbs given"),
	measure.Cost:       measured(measure.Cost, "Spend that can be tied to an ask"),
}

func metricNames() []string { return slices.Sorted(maps.Keys(metrics)) }

func (g gauge) read(name string) reading {
	if path, ok := strings.CutPrefix(name, worldMark); ok {
		return g.variable(path)
	}
	if m, ok := metrics[name]; ok {
		return m.read(g)
	}
	return reading{words: "unknown: this version has no such metric"}
}

func counted[N int | uint64](n N, noun, how string) reading {
	return reading{value: new(float64(n)), words: rpc.Count(n, noun) + " " + how}
}

func suspecting(suspects map[string]string, noun, how string) reading {
	r := counted(len(suspects), noun, how)
	r.suspects = suspects
	return r
}

// servers leaves out why one is unhealthy, which may quote its own output and is for those who govern.
func (g gauge) servers() reading {
	suspects := make(map[string]string)
	for s := range shelf.Servers(g.tx) {
		if s.Unhealthy() {
			suspects[Server+" "+s.Name] = "is unhealthy"
		}
	}
	return suspecting(suspects, Server, "unhealthy")
}

func (g gauge) minds() reading {
	suspects := make(map[string]string)
	for m := range mind.All(g.tx) {
		if m.Unhealthy() && !m.Covered(g.tx) {
			suspects[Mind+" "+m.Name] = "is unhealthy"
		}
	}
	return suspecting(suspects, Mind, "unhealthy")
}

func (g gauge) alarms() reading {
	suspects := make(map[string]string)
	for _, p := range peer.List(g.tx) {
		if p.Alarm != "" {
			suspects[Peer+" "+p.Name] = "contradicts a checkpoint that it signed"
		}
	}
	return suspecting(suspects, Peer, "under alarm")
}

func (g gauge) lostPeers() reading {
	suspects := make(map[string]string)
	for _, p := range peer.List(g.tx) {
		if peer.Lost(p) {
			suspects[Peer+" "+p.Name] = "is " + p.State
		}
	}
	return suspecting(suspects, Peer, "down")
}

func (g gauge) allowances() reading {
	roots := allowance.SpentSince(g.tx, g.tx.Now().Add(-time.Hour))
	r := counted(len(roots), "root", "ran out of asks in the last hour")
	if len(roots) > 0 {
		r.words += "; `cellward tree " + roots[len(roots)-1] + "` shows the latest"
	}
	return r
}

func (g gauge) notifiers() reading {
	failing := notify.Failing(g.tx)
	r := counted(len(failing), "notifier", "failing")
	if len(failing) > 0 {
		r.words += ": " + rpc.Series(failing, "and")
	}
	return r
}

func (g gauge) parked() reading {
	suspects, all := make(map[string]string), 0
	for _, p := range peer.List(g.tx) {
		all += int(p.Parked)
		if p.Parked > 0 {
			suspects[Peer+" "+p.Name] = "has " + rpc.Count(int(p.Parked), "ask") + " parked for it"
		}
	}
	r := counted(all, "ask", "parked")
	r.suspects = suspects
	return r
}

func ofNodes(read func(*nodestat.Reading) reading) func(gauge) reading {
	return func(g gauge) reading {
		if g.nodes == nil {
			return reading{words: "unknown: the nodes have yet to be asked", early: true}
		}
		return read(g.nodes)
	}
}

func downNodes(p *nodestat.Reading) reading {
	suspects := make(map[string]string)
	for _, name := range p.Down {
		suspects[Node+" "+name] = "does not answer"
	}
	return suspecting(suspects, "voter", "down")
}

func lowDisks(p *nodestat.Reading) reading {
	suspects := make(map[string]string)
	for name, disk := range p.Disks {
		if disk.Low() {
			suspects[Node+" "+name] = "has a disk that is " + disk.String()
		}
	}
	return suspecting(suspects, "disk", "nearly full")
}

func latency(p *nodestat.Reading) reading {
	within, calls := p.Latency()
	if calls == 0 {
		return reading{words: "unknown: no call in 5 minutes"}
	}
	ms := math.Round(float64(within)/float64(time.Millisecond)*100) / 100
	return reading{value: &ms, words: fmt.Sprintf("95%% of %s took at most %s ms", rpc.Count(calls, "call"), number(ms))}
}

func measured(name, about string) metric {
	return metric{about + ", from 0 to 1", func(g gauge) reading {
		m := g.measurements()[name]
		if name == measure.Cost && m.All > 0 && m.All < leastSpend {
			return reading{words: "unknown: less than a cent has been spent"}
		}
		return reading{value: m.Value(), words: m.Words}
	}}
}

// variable reads WORLD/VARIABLE, where the world is an id or a template's name.
func (g gauge) variable(path string) reading {
	which, variable, _ := strings.Cut(path, "/")
	game, values := play.Latest(g.tx, func(id, name string) bool { return id == which || slug(name) == which })
	if game == nil {
		return reading{words: "unknown: no world " + which + " is running"}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if x := values[name]; strings.EqualFold(name, variable) && !math.IsNaN(x) && !math.IsInf(x, 0) {
			return reading{value: &x, words: fmt.Sprintf("%s is %.6g in world %s", name, x, game.Id), scope: game.Scope}
		}
	}
	return reading{words: "unknown: the frames of world " + game.Id + " have no " + variable}
}
