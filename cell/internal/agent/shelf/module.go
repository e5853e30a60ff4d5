package shelf

import (
	"cmp"
	"fmt"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Service is the acts on the shelf, with their phrases and their doors.
type Service struct {
	cellwardv1.UnimplementedShelfServiceServer
	*kernel.Env
	Links   *Links
	usersOf func(tx *raftstore.Tx, tool string) []string

	add             *hold.Deed[manifest.Server]
	retire, restore *hold.Deed[named]
	change          *hold.Deed[edit]
	class           *hold.Deed[grant]
}

type named struct {
	Server string `json:"server"`
}

type grant struct {
	Tool  string `json:"tool"`
	Class string `json:"class"`
}

// New returns the shelf of a cell. usersOf lists the bodies that name a tool or, given SERVER/*, any of a server's.
// No command may reach the hidden paths.
func New(env *kernel.Env, hidden []string, usersOf func(tx *raftstore.Tx, tool string) []string) *Service {
	s := &Service{Env: env, Links: &Links{Env: env, hidden: hidden}, usersOf: usersOf}
	s.change = s.changeDeed()
	s.add = &hold.Deed[manifest.Server]{
		Kind: "server.add",
		Weigh: func(tx *raftstore.Tx, spec manifest.Server) (hold.Terms, error) {
			if servers.Has(tx, raftstore.Text(spec.Name)) {
				return hold.Terms{}, rpc.Conflict("a server named %s is on the shelf already; "+
					"end the words with “as NAME” for another name, or change it with `cellward server set`", spec.Name)
			}
			return ReachingTerms(tx, spec, fmt.Sprintf("Put server %s on the shelf, %s. Each of its tools will hold for a Yes.",
				spec.Name, DescribeWay(spec))), nil
		},
		Impact: func(tx *raftstore.Tx, spec manifest.Server) ([]*hold.Touch, error) {
			return s.users(tx, spec.Name+"/*", "will be offered its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, spec manifest.Server) error {
			if err := Put(tx, on.Cause, spec, false); err != nil {
				return err
			}
			return on.Done(tx,
				"Server %s is on the shelf. A body may use its tools once its template names them, as %[1]s/*.", spec.Name)
		},
	}

	s.retire = &hold.Deed[named]{
		Kind: "server.retire",
		Weigh: func(tx *raftstore.Tx, n named) (hold.Terms, error) {
			server, err := FindServer(tx, n.Server)
			if err == nil && server.Rung == Retired {
				err = rpc.Conflict("server %s is retired already", server.Name)
			}
			return RetiringTerms(n.Server), err
		},
		Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
			return s.users(tx, n.Server+"/*", "loses its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, n named) error {
			if err := Retire(tx, on.Cause, n.Server); err != nil {
				return err
			}
			if err := VoidHolds(tx, s.Holds, n.Server); err != nil {
				return err
			}
			return on.Done(tx, "Server %s is retired.", n.Server)
		},
	}

	s.restore = &hold.Deed[named]{
		Kind: "server.restore",
		Weigh: func(tx *raftstore.Tx, n named) (hold.Terms, error) {
			server, err := FindServer(tx, n.Server)
			if err != nil {
				return hold.Terms{}, err
			} else if server.Rung != Retired {
				return hold.Terms{}, rpc.Conflict("server %s is not retired", server.Name)
			}
			terms := ReachingTerms(tx, server.Spec(),
				fmt.Sprintf("Restore server %s, %s.", server.Name, DescribeWay(server.Spec())))
			terms.Binding = server.Did
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
			return s.users(tx, n.Server+"/*", "regains its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, n named) error {
			server, err := FindServer(tx, n.Server)
			if err != nil {
				return err
			}
			if err := Put(tx, on.Cause, server.Spec(), false); err != nil {
				return err
			}
			return on.Done(tx, "Server %s is restored.", server.Name)
		},
	}

	s.class = &hold.Deed[grant]{
		Kind: "tool.class", Weigh: weighGrant,
		Impact: func(tx *raftstore.Tx, g grant) ([]*hold.Touch, error) { return s.users(tx, g.Tool, "can call it"), nil },
		Run: func(tx *raftstore.Tx, on hold.Occasion, g grant) error {
			o, err := Find(tx, g.Tool)
			if err != nil {
				return err
			}
			if o.Spec.Classes == nil {
				o.Spec.Classes = make(map[string]string)
			}
			o.Spec.Classes[o.Name] = g.Class
			if err := Put(tx, on.Cause, o.Spec, false); err != nil {
				return err
			}
			if err := VoidHolds(tx, s.Holds, o.Server.Name); err != nil {
				return err
			}
			return on.Done(tx, "%s is %s.", g.Tool, g.Class)
		},
	}

	return s
}

// Module returns what the shelf adds to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "shelf",
		Deeds:   []hold.Definition{s.add, s.change, s.retire, s.restore, s.class},
		Phrases: s.phrases(),
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterShelfServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"links": s.Links.loopLinks, "sweeps": s.loopSweeps},
	}
}

func weighGrant(tx *raftstore.Tx, g grant) (hold.Terms, error) {
	o, err := Find(tx, g.Tool)
	if err = cmp.Or(rpc.OneOf("class", g.Class, hold.Routine, hold.Consequential, hold.Grave), err); err != nil {
		return hold.Terms{}, err
	}
	if g.Class == o.Class() {
		return hold.Terms{}, rpc.Conflict("%s is %s already", g.Tool, g.Class)
	}
	terms := ClassingTerms(o.Class(), g.Class,
		fmt.Sprintf("Make version %d of %s %s; it is %s now.", o.Version, g.Tool, g.Class, o.Class()))
	terms.Binding = o.Binding()
	return terms, nil
}

func (s *Service) users(tx *raftstore.Tx, tool, words string) (touches []*hold.Touch) {
	for _, name := range s.usersOf(tx, tool) {
		touches = append(touches, &hold.Touch{Kind: "body", Name: name, Words: words})
	}
	return touches
}

// checked returns a server that someone gave outside a manifest, held to a manifest's rules.
func checked(spec manifest.Server) (manifest.Server, error) {
	spec.Name = cmp.Or(rpc.Name(spec.Name), nameFor(spec))
	m, err := manifest.Check(manifest.Manifest{Servers: []manifest.Server{spec}})
	if err != nil {
		return spec, rpc.Invalid("%v", err)
	}
	return m.Servers[0], nil
}
