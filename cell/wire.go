package cell

import (
	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/calls"
	"github.com/cellward/cellward/cell/internal/agent/consent"
	"github.com/cellward/cellward/cell/internal/agent/librarian"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/agent/toolset"
	"github.com/cellward/cellward/cell/internal/apply"
	"github.com/cellward/cellward/cell/internal/health/inspect"
	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/health/remedy"
	"github.com/cellward/cellward/cell/internal/health/trace"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/lab/studio"
	"github.com/cellward/cellward/cell/internal/node"
	"github.com/cellward/cellward/cell/internal/node/erasure"
	"github.com/cellward/cellward/cell/internal/node/retention"
	"github.com/cellward/cellward/cell/internal/node/rotation"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/org/signin"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/cell/internal/work/marker"
	"github.com/cellward/cellward/cell/internal/work/plan"
)

// modules lists all that a cell is made of. Each is given what it needs of the others when
// it is built, and kernel.Open joins them.
func (n *Node) modules(cfg Config) []kernel.Module {
	env := n.env
	intentions := intent.New(env)
	bodies := body.New(env, body.Work{Assign: intentions.Assign, Interrupt: run.Interrupt})
	notes := librarian.New(env, bodies, run.EraseHops)
	tools := shelf.New(env, cfg.hidden(), body.Users)
	planner := plan.New(env, bodies, remedy.Steps)
	worlds := play.New(env)
	lab := studio.New(env, bodies, worlds)
	minds := &mind.Service{Env: env}
	census := level.Census{Bodies: body.ByLevel, People: people.ByLevel, Groups: signin.Groups, Intentions: intent.Count}
	site := people.Site{PageURL: cfg.pageURL(), Doors: n.doorAddresses}
	persons := people.New(env, intentions, site)
	signIns := signin.New(env, persons)

	n.stats = nodestat.New(env, cfg.Dir, cfg.DiskSpace)
	watches := watch.New(env, n.stats, remedy.List)
	n.runner = run.New(env, run.Config{Bodies: bodies, Librarian: notes, Links: tools.Links, Planner: planner, Staff: lab})
	toolsets := toolset.New(env, n.runner, cfg.pageURL())
	applier := apply.New(env, minds, bodies, intentions, toolsets, signIns)
	erasures := erasure.New(env)
	n.router = peer.New(env, peer.Config{
		Host: n.host, Bodies: bodies, Tools: n.runner, Forgets: librarian.Forgets, Advertised: node.SeamAddresses,
		Erase: erasures.TakeFromPeer,
	})
	n.manager = node.New(env, node.Config{
		Name: cfg.Cell, Manifest: cfg.Manifest.parsed(), KeepSeat: cfg.keepSeat,
		Applier: applier, Stats: n.stats,
	})

	return []kernel.Module{
		level.New(env, census).Module(),
		persons.Module(),
		signIns.Module(),
		n.router.Module(),
		notify.New(env, cfg.pageURL()).Module(),

		minds.Module(),
		policy.Module(env),
		tools.Module(),
		calls.Module(env),
		bodies.Module(),
		notes.Module(),
		n.runner.Module(),
		toolsets.Module(),
		consent.Module(env),

		intentions.Module(),
		planner.Module(),
		marker.Module(env),

		worlds.Module(),
		lab.Module(),

		n.stats.Module(),
		trace.New(env, cfg.Cell, cfg.Traces).Module(),
		measure.Module(env),
		inspect.Module(env, n.stats),
		watches.Module(),
		remedy.Module(env, watches),

		applier.Module(),
		n.manager.Module(),
		rotation.New(env, cfg.secretStore()).Module(),
		erasures.Module(),
		retention.Module(env),
	}
}
