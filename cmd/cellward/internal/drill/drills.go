package drill

import (
	"context"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Storm is the one drill that lasts as long as it is told to.
const Storm = "storm"

// Upgrade is the one drill that needs another binary.
const Upgrade = "upgrade"

// A Drill is a named script, and the cells that it needs.
type Drill struct {
	Name, About string

	cells         int
	snapshotBytes int    // zero for serve's default
	tools         bool   // the cells have a model and a tool
	peerTool      bool   // which is the second cell's, for a body of the first
	gate          bool   // their nodes report each labelled point of a held call
	till          string // or a till, in this manifest
	stalls        bool   // their nodes can be held at their disks
	mastered      bool   // the clients have a master's seat, since the owner's will end
	script        script
}

// A script injects faults, and returns once they have bitten and been mended.
type script func(ctx context.Context, s *setup, rng *rand.Rand) error

// Drills lists every drill.
var Drills = []Drill{
	{
		Name: "partition", About: "the seam between two cells is cut, and healed",
		cells: 2, script: partition,
	}, {
		Name: "leader-kill", About: "a leader is killed, and started again",
		cells: 2, script: inOneCell(loseLeader(killed)),
	}, {
		Name: "minority", About: "a leader is cut from its own cell",
		cells: 2, script: inOneCell(loseLeader(isolated)),
	}, {
		Name: "one-way", About: "the seam, and then a leader's links, work in one direction only",
		cells: 2, script: inTurn(loseAcks, inOneCell(anyOf(loseLeader(deaf), loseLeader(mute)))),
	}, {
		Name: "flap", About: "the network loses, delays and doubles packets",
		cells: 2, script: together(flap, inOneCell(slowCluster)),
	}, {
		Name: "slow-seam", About: "large asks pile up behind a cut, and must cross at 1 Mbit/s",
		cells: 2, script: slowSeam,
	}, {
		Name: "pause", About: "a leader is frozen until another has been elected",
		cells: 2, script: inOneCell(loseLeader(paused)),
	}, {
		Name: "power-cut", About: "every node is killed at once",
		cells: 2, script: inEachCell(cutPower, cutPower),
	}, {
		Name: "rolling-restart", About: "each node in turn is stopped and started",
		cells: 2, script: inEachCell(restartInTurn, restartInTurn),
	}, {
		Name: "snapshot-catch-up", About: "nodes are away until the log that they need is gone",
		cells: 2, snapshotBytes: 64 << 10, script: inEachCell(catchUpFollower, catchUpLeader),
	}, {
		Name: "replace-node", About: "a leader loses its directory and joins anew, and then so does another node",
		cells: 2, snapshotBytes: 64 << 10, script: inOneCell(replaceNodes),
	}, {
		Name: "disk-stall", About: "a leader's disk hangs, under its log and under its state, and so does a follower's",
		cells: 2, stalls: true,
		script: inTurn(inEachCell(stallLeaderTimed(logSync), stallLeaderTimed(stateApply)), inOneCell(stallFollower)),
	}, {
		Name: "restore", About: "a loaded cell is backed up, loses every disk, and is restored",
		cells: 2, tools: true, script: restore,
	}, {
		Name: Upgrade, About: "a cell is rolled from the binary given as --from to this one, and its peer is not",
		cells: 2, snapshotBytes: 64 << 10, script: inOneCell(upgrade),
	}, {
		Name: "rotate", About: "a loaded cell changes its key and its secret, and loses its leader halfway",
		cells: 2, mastered: true, script: inOneCell(rotate),
	}, {
		Name: "hold-failover", About: "holds are decided while a leader, and then every node, is killed",
		cells: 1, snapshotBytes: 64 << 10, script: inOneCell(holdFailover),
	}, {
		Name: "held-call", About: "a leader is killed, and paused, at each step of a held tool call",
		cells: 1, tools: true, gate: true, script: inOneCell(heldCall),
	}, {
		Name: "peer-call", About: "the seam is cut, and either leader killed, at each step of a held call to a peer's tool",
		cells: 2, tools: true, peerTool: true, gate: true, script: peerCall,
	}, {
		Name: "limit", About: "200 payments are asked for at once under a limit, and the leader is killed",
		cells: 1, till: spendingManifest, script: inOneCell(overspend),
	}, {
		Name: "toolset", About: "MCP clients repeat held calls at any node, while leaders are killed",
		cells: 1, till: repeatsManifest, script: inOneCell(repeatHeldCalls),
	}, {
		Name: Storm, About: "faults of nodes, disks and networks at random, overlapping, in three cells",
		cells: 3, snapshotBytes: 256 << 10, tools: true, stalls: true, script: storm,
	},
}

func find(name string) (Drill, bool) {
	i := slices.IndexFunc(Drills, func(d Drill) bool { return d.Name == name })
	if i < 0 {
		return Drill{}, false
	}
	return Drills[i], true
}

func (f cellFault) in(c *cell) script {
	return func(ctx context.Context, s *setup, rng *rand.Rand) error { return f(ctx, s, c, rng) }
}

func anyOf(faults ...cellFault) cellFault {
	return func(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
		return pick(rng, faults)(ctx, s, c, rng)
	}
}

func inOneCell(f cellFault) script { return inEachCell(f) }

// inEachCell deals the faults out to different cells, and runs them at once.
func inEachCell(faults ...cellFault) script {
	return func(ctx context.Context, s *setup, rng *rand.Rand) error {
		var scripts []script
		for i, dealt := range rng.Perm(len(s.cells))[:len(faults)] {
			scripts = append(scripts, faults[i].in(s.cells[dealt]))
		}
		return together(scripts...)(ctx, s, rng)
	}
}

func inTurn(scripts ...script) script {
	return func(ctx context.Context, s *setup, rng *rand.Rand) error {
		for _, sc := range scripts {
			if err := sc(ctx, s, rng); err != nil {
				return err
			}
		}
		return nil
	}
}

func together(scripts ...script) script {
	return func(ctx context.Context, s *setup, rng *rand.Rand) error {
		running, ctx := errgroup.WithContext(ctx)
		for _, sc := range scripts {
			own := fork(rng)
			running.Go(func() error { return sc(ctx, s, own) })
		}
		return running.Wait()
	}
}
