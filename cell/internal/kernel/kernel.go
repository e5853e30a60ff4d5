// Package kernel joins modules into a cell. Its subpackages are what every module
// builds on: who acts, asks, holds and the record.
package kernel

import (
	"context"
	"fmt"
	"log/slog"
	"maps"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/kernel/erase"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// An Env is what every module may use. Asks and Holds are made by Open, from what the
// modules give, so a module keeps the Env while it is built and uses those two only later.
type Env struct {
	Node     string // this one's name
	Store    *raftstore.Store
	Identity *identity.Loader
	Cluster  *cluster.Client
	Log      *slog.Logger
	// At is told of labelled points, so that a drill can fail one exact step.
	At func(point string)

	Asks  *ask.Manager
	Holds *hold.Manager
	// Open gathers these too.
	Places []erase.Place
	Series []prune.Series
}

// Cell returns the cell's name and keys. Doors and the leader's loops run only once it has them.
func (e *Env) Cell() *identity.Cell { return e.Identity.Cell() }

// A Kernel is all that the modules of a cell do, for a node to run.
type Kernel struct {
	// The loops are named MODULE/LOOP.
	LeaderLoops, NodeLoops Loops

	modules []Module
}

// RegisterDoors registers the services that callers reach.
func (k *Kernel) RegisterDoors(r grpc.ServiceRegistrar) {
	for _, m := range k.modules {
		if m.Doors != nil {
			m.Doors(r)
		}
	}
}

// RegisterNodeServices registers the services that the cell's other nodes reach.
func (k *Kernel) RegisterNodeServices(r grpc.ServiceRegistrar) {
	for _, m := range k.modules {
		if m.NodeServices != nil {
			m.NodeServices(r)
		}
	}
}

// Options are the limits of the kernel's own.
type Options struct {
	// MaxLiveAsks is how many asks may be live at once, or 0 for the default.
	MaxLiveAsks uint64
}

// needs names the modules that give the kernel its Parts, the one that serves its holds' doors beside the
// webhook's, and the one that boots a cell.
var needs = []string{
	"level", "people", "notify", "peer", "body", "run", "intent", "plan", "nodestat", "trace", "node",
}

// Open makes the Asks and Holds of env, and gathers what the modules do. It fails,
// with the module's name, if one that is needed is not among them.
func Open(env *Env, opts Options, modules []Module) (*Kernel, error) {
	if err := checkNeeds(modules); err != nil {
		return nil, err
	}
	asks := ask.Config{Identity: env.Identity, MaxLive: opts.MaxLiveAsks, Waiters: make(map[string]ask.Waiter)}
	holds := hold.Config{Store: env.Store, Log: env.Log}
	var parts Parts
	for _, m := range modules {
		parts.take(m.Parts)
		holds.Deeds = append(holds.Deeds, m.Deeds...)
		holds.Listeners = append(holds.Listeners, m.HoldListeners...)
		asks.Phrases = append(asks.Phrases, m.Phrases...)
		asks.Listeners = append(asks.Listeners, m.Listeners...)
		asks.Annexes = append(asks.Annexes, m.Annexes...)
		maps.Copy(asks.Waiters, m.Waiters)
	}
	asks.Targets, asks.Levels, asks.Disks = parts.Targets, parts.Levels, parts.Disks
	asks.Tracer = parts.Tracer
	holds.Rules, holds.People = parts.Levels, parts.People
	asks.Annexes = append(asks.Annexes, hold.Annex)
	env.Holds = hold.NewManager(holds, asks)
	env.Asks = env.Holds.Asks

	k := &Kernel{LeaderLoops: make(Loops), NodeLoops: make(Loops)}
	for _, m := range append([]Module{ownModule(env, parts.Witnesses)}, modules...) {
		k.add(m)
		env.Places = append(env.Places, m.Places...)
		env.Series = append(env.Series, m.Series...)
	}
	return k, nil
}

func checkNeeds(modules []Module) error {
	present := make(map[string]bool)
	for _, m := range modules {
		if present[m.Name] {
			return fmt.Errorf("module %s is listed twice", m.Name)
		}
		present[m.Name] = true
	}
	for _, m := range append([]Module{{Name: "kernel", Needs: needs}}, modules...) {
		for _, name := range m.Needs {
			if !present[name] {
				return fmt.Errorf("module %s is left out, and %s needs it", name, m.Name)
			}
		}
	}
	return nil
}

func (k *Kernel) add(m Module) {
	k.modules = append(k.modules, m)
	for name, loop := range m.LeaderLoops {
		k.LeaderLoops[m.Name+"/"+name] = loop
	}
	for name, loop := range m.NodeLoops {
		k.NodeLoops[m.Name+"/"+name] = loop
	}
}

// ownModule is the doors and loops of asks, holds and the record.
func ownModule(env *Env, witnesses record.Witnesses) Module {
	copies := record.NewCopies(env.Store, env.Identity, env.Cluster)
	exporter := &record.Exporter{Store: env.Store, Identity: env.Identity, Witnesses: witnesses, Begin: copies.Begin}
	return Module{
		Name:   "kernel",
		Places: append(env.Asks.Places(), env.Holds.Place(), erase.Markers(), erase.Texts(), erase.Facts()),
		Series: []prune.Series{env.Asks.Series(), env.Holds.Series()},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterAskServiceServer(r, &ask.Service{Store: env.Store, Asks: env.Asks})
			cellwardv1.RegisterFactServiceServer(r, &record.Service{Store: env.Store, Identity: env.Identity})
			cellwardv1.RegisterRecordServiceServer(r, exporter)
		},
		NodeServices: func(r grpc.ServiceRegistrar) { record.RegisterCopyServiceServer(r, copies) },
		LeaderLoops: Loops{
			"holds":    env.Holds.LoopExpire,
			"inboxes":  env.Holds.LoopInboxes,
			"receipts": func(ctx context.Context) error { return rpc.LoopSweep(ctx, env.Store) },
		},
	}
}
