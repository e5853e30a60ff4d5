package drill

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Storm is the one drill that lasts as long as it is told to.
const Storm = "storm"

// Upgrade is the one drill that needs another binary.
const Upgrade = "upgrade"

// diskStall is the one drill whose nodes can be held at their disks.
const diskStall = "disk-stall"

// witnessed is the one drill whose cell has a model and a tool.
const witnessed = "held-call"

// A Drill is a named script, and the cells that it needs.
type Drill struct {
	Name, About string

	cells         int
	snapshotBytes int // zero for serve's default
	script        script
}

// A script injects faults, and returns once they have bitten and been mended.
type script func(ctx context.Context, s *stage, dice *rand.Rand) error

// Drills lists every drill.
var Drills = []Drill{
	{"partition", "the seam between two cells is cut, and healed", 2, 0, partition},
	{"leader-kill", "a leader is killed, and started again", 2, 0, inOneCell(loseLeader(killed))},
	{"minority", "a leader is cut from its own cell", 2, 0, inOneCell(loseLeader(isolated))},
	{"one-way", "the seam, and then a leader's links, work in one direction only", 2, 0, inTurn(loseAcks, inOneCell(anyOf(loseLeader(deaf), loseLeader(mute))))},
	{"flap", "the network loses, delays and doubles packets", 2, 0, together(flap, inOneCell(slowCluster))},
	{"slow-seam", "large asks pile up behind a cut, and must cross at 1 Mbit/s", 2, 0, slowSeam},
	{"pause", "a leader is frozen until another has been elected", 2, 0, inOneCell(loseLeader(paused))},
	{"power-cut", "every node is killed at once", 2, 0, inEachCell(cutPower, cutPower)},
	{"rolling-restart", "each node in turn is stopped and started", 2, 0, inEachCell(restartInTurn, restartInTurn)},
	{"snapshot-catch-up", "nodes are away until the log that they need is gone", 2, 64 << 10, inEachCell(outrunFollower, outrunLeader)},
	{"replace-node", "a leader loses its directory and joins anew, and then so does another node", 2, 64 << 10, inOneCell(replaceNodes)},
	{diskStall, "a leader's disk hangs, under its log and under its state, and so does a follower's", 2, 0, inTurn(
		inEachCell(stallLeader(logSync), stallLeader(stateApply)), inOneCell(stallFollower),
	)},
	{Upgrade, "a cell is rolled from the binary given as --from to this one, and its peer is not", 2, 64 << 10, inOneCell(upgrade)},
	{"hold-failover", "holds are decided while a leader, and then every node, is killed", 1, 64 << 10, inOneCell(holdFailover)},
	{witnessed, "a leader is killed, and paused, at each step of a held tool call", 1, 0, inOneCell(heldCall)},
	{Storm, "faults of nodes and networks at random, overlapping, in three cells", 3, 256 << 10, storm},
}

func find(name string) (Drill, bool) {
	i := slices.IndexFunc(Drills, func(d Drill) bool { return d.Name == name })
	if i < 0 {
		return Drill{}, false
	}
	return Drills[i], true
}

// storm keeps a fault coming in each cell, and another on the seam.
func storm(ctx context.Context, s *stage, dice *rand.Rand) error {
	until := s.now() + s.plan.For
	cellFault := anyOf(
		loseLeader(killed), loseLeader(isolated), loseLeader(deaf), loseLeader(mute), loseLeader(paused),
		cutPower, restartInTurn, outrunFollower, outrunLeader, slowCluster,
	)
	tracks := []script{repeat(until, func(ctx context.Context, s *stage, dice *rand.Rand) error {
		return pick(dice, []script{partition, loseAcks, flap})(ctx, s, dice)
	})}
	for _, c := range s.cells {
		tracks = append(tracks, repeat(until, cellFault.in(c)))
	}
	return together(tracks...)(ctx, s, dice)
}

// repeat runs a script at least once, and again after a rest until the time is up.
func repeat(until time.Duration, sc script) script {
	return func(ctx context.Context, s *stage, dice *rand.Rand) error {
		for rest := between(dice, 0, time.Second); ; {
			if err := sleep(ctx, rest); err != nil {
				return err
			}
			if err := sc(ctx, s, dice); err != nil {
				return err
			}
			if rest = between(dice, time.Second, 8*time.Second); s.now()+rest >= until {
				return sleep(ctx, until-s.now())
			}
		}
	}
}

func (f cellFault) in(c *cell) script {
	return func(ctx context.Context, s *stage, dice *rand.Rand) error { return f(ctx, s, c, dice) }
}

func anyOf(faults ...cellFault) cellFault {
	return func(ctx context.Context, s *stage, c *cell, dice *rand.Rand) error {
		return pick(dice, faults)(ctx, s, c, dice)
	}
}

func inOneCell(f cellFault) script { return inEachCell(f) }

// inEachCell deals the faults out to different cells, and runs them at once.
func inEachCell(faults ...cellFault) script {
	return func(ctx context.Context, s *stage, dice *rand.Rand) error {
		var scripts []script
		for i, dealt := range dice.Perm(len(s.cells))[:len(faults)] {
			scripts = append(scripts, faults[i].in(s.cells[dealt]))
		}
		return together(scripts...)(ctx, s, dice)
	}
}

func inTurn(scripts ...script) script {
	return func(ctx context.Context, s *stage, dice *rand.Rand) error {
		for _, sc := range scripts {
			if err := sc(ctx, s, dice); err != nil {
				return err
			}
		}
		return nil
	}
}

func together(scripts ...script) script {
	return func(ctx context.Context, s *stage, dice *rand.Rand) error {
		running, ctx := errgroup.WithContext(ctx)
		for _, sc := range scripts {
			own := fork(dice)
			running.Go(func() error { return sc(ctx, s, own) })
		}
		return running.Wait()
	}
}
