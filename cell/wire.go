package cell

import (
	"context"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/apply"
	"github.com/cellward/cellward/cell/internal/health/inspect"
	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/remedy"
	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/lab/studio"
	"github.com/cellward/cellward/cell/internal/node"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/cell/internal/work/marker"
	"github.com/cellward/cellward/cell/internal/work/plan"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// wireKernel joins the kernel's packages, from the lowest layer up. Each is given
// what it needs of those above it as a function or a small interface.
func (n *Node) wireKernel(cfg Config) {
	desk := &ask.Desk{Self: n.self, IsLevel: level.Exists, Waiters: make(map[string]func(*raftstore.Tx, *ask.Ask, string) error)}
	il := &hold.Interlock{Store: n.store, Desk: desk, People: people.Roll{Self: n.self}, Rule: level.RuleAt, Log: n.log}
	desk.MaxLive = cfg.MaxLiveAsks
	desk.NoRoom = n.pulse.NoRoom
	desk.Withdraw = il.Withdraw
	desk.Learn(desk.Help())
	desk.Learn(il.Phrases()...)
	herald := hold.NewHerald(il)
	links := &shelf.Links{Store: n.store, Self: n.self, Log: n.log}
	crew := body.NewCrew(il, links, cfg.At)
	links.Changed, n.crew = crew.VoidHolds, crew
	tools := shelf.NewKeeper(il, shelf.Hooks{Users: body.Users, Changed: crew.VoidHolds})
	planner := plan.New(il, crew)
	worlds := play.NewHost(il)
	intentions := intent.NewKeeper(il)
	bench := studio.New(il, crew, worlds, intentions)
	levels := level.NewKeeper(il, level.Census{Bodies: body.Seated, People: people.Seated, Intentions: intent.Count})
	secret := token.NewSecretChecker(n.secret)
	persons := people.NewKeeper(il, secret, people.Hooks{Owns: intent.Owned, Gone: intentions.Orphan, Back: intent.Resume})
	measurements := measure.NewKeeper(il)
	vigils := inspect.NewKeeper(il, n.pulse)
	watches := watch.NewKeeper(il, n.pulse)
	remedies := remedy.NewKeeper(il, watches, cfg.At)
	planner.Mends = remedy.Steps
	desk.Learn(marker.Phrases(desk)...)
	n.router = &peer.Router{
		Store: n.store, Self: n.self, Desk: desk, Host: n.host, Log: n.log, Forward: cluster.New(n.store, n.self, "seam"),
		Exposed: crew.Exposed, Exposes: crew.Exposes, Seat: crew.Seat, Forgets: body.Forgets, Advertised: n.house.SeamAddresses,
	}
	desk.Peers = n.router
	peerActs := peer.NewActs(il, n.router)
	n.house.Interlock, n.house.Applier = il, apply.New(il, crew, intentions)
	n.house.DefineActs()

	n.services = func(r grpc.ServiceRegistrar) {
		cellwardv1.RegisterAskServiceServer(r, &ask.Service{Store: n.store, Desk: desk})
		cellwardv1.RegisterBodyServiceServer(r, &body.Service{Crew: crew})
		cellwardv1.RegisterCellServiceServer(r, &node.Service{
			Store: n.store, Self: n.self, House: n.house, Copies: n.copies, Pulse: n.pulse,
		})
		cellwardv1.RegisterFactServiceServer(r, &record.Service{Store: n.store, Self: n.self})
		cellwardv1.RegisterHoldServiceServer(r, &hold.Service{Interlock: il, Herald: herald})
		cellwardv1.RegisterIntentionServiceServer(r, intentions)
		cellwardv1.RegisterLevelServiceServer(r, levels)
		cellwardv1.RegisterManifestServiceServer(r, n.house.Applier)
		cellwardv1.RegisterMarkerServiceServer(r, &marker.Service{Store: n.store, Desk: desk})
		cellwardv1.RegisterMeasurementServiceServer(r, measurements)
		cellwardv1.RegisterMindServiceServer(r, &mind.Service{Store: n.store})
		cellwardv1.RegisterPeerServiceServer(r, &peer.Service{Router: n.router, Acts: peerActs})
		cellwardv1.RegisterPersonServiceServer(r, persons)
		cellwardv1.RegisterRecordServiceServer(r, &record.Exporter{Store: n.store, Self: n.self, Begin: n.copies.Begin})
		cellwardv1.RegisterSeatServiceServer(r, &people.SeatService{Store: n.store, Desk: desk, Secret: secret})
		cellwardv1.RegisterShelfServiceServer(r, tools)
		cellwardv1.RegisterStudioServiceServer(r, bench)
		cellwardv1.RegisterWatchServiceServer(r, watches)
		cellwardv1.RegisterWorkServiceServer(r, &body.WorkService{Crew: crew})
		cellwardv1.RegisterWorldServiceServer(r, worlds)
	}
	n.work = map[string]func(context.Context) error{
		"bodies":    crew.LoopWork,
		"runs":      crew.LoopRuns,
		"sweeps":    crew.LoopSweeps,
		"claims":    crew.LoopClaims,
		"plans":     planner.LoopSteps,
		"worlds":    worlds.LoopWorlds,
		"trials":    bench.LoopExperiments,
		"shelf":     links.LoopTend,
		"manifests": n.house.LoopManifests,
		"erasures":  crew.LoopErase,
		"peers":     n.router.LoopPeers,
		"holds":     il.LoopExpire,
		"webhook":   herald.LoopTell,
		"clock":     intentions.LoopClock,
		"wakes":     intentions.LoopWakes,
		"pulse":     n.pulse.LoopTake,
		"watches":   watches.LoopLook,
		"remedies":  remedies.LoopRemedy,
		"probes":    mind.Prober{Store: n.store, Desk: desk}.LoopProbe,
		"grades":    measurements.LoopGrade,
		"vigils":    vigils.LoopLook,
		"failures":  vigils.LoopFailures,
		"audits":    vigils.LoopAudit,
		"settings":  n.house.LoopSettings,
		"removals":  n.house.LoopRemovals,
		"roster":    n.house.LoopRoster,
		"receipts":  func(ctx context.Context) error { return rpc.LoopSweep(ctx, n.store) },
	}
}
