package shelf

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Keeper is the acts on the shelf, with their phrases and their doors.
type Keeper struct {
	cellwardv1.UnimplementedShelfServiceServer
	il    *hold.Interlock
	hooks Hooks

	add             *hold.Deed[manifest.Server]
	retire, restore *hold.Deed[named]
	class           *hold.Deed[grant]
}

// Hooks reach the bodies, which are of a higher layer.
type Hooks struct {
	// Users lists the bodies that name a tool or, given SERVER/*, any of a server's.
	Users func(tx *raftstore.Tx, tool string) []string
	// Changed is as in Links.
	Changed func(tx *raftstore.Tx, server string) error
}

type named struct {
	Server string `json:"server"`
}

type grant struct {
	Tool  string `json:"tool"`
	Class string `json:"class"`
}

// NewKeeper defines the acts on the shelf and teaches the desk their phrases.
func NewKeeper(il *hold.Interlock, hooks Hooks) *Keeper {
	k := &Keeper{il: il, hooks: hooks}
	k.add = hold.Deed[manifest.Server]{
		Kind: "server.add",
		Weigh: func(tx *raftstore.Tx, spec manifest.Server) (hold.Terms, error) {
			if servers.Has(tx, raftstore.Text(spec.Name)) {
				return hold.Terms{}, rpc.Conflict("a server named %s is on the shelf already; end the words with “as NAME” for another name, or change it with a manifest", spec.Name)
			}
			return ReachingTerms(tx, spec, fmt.Sprintf("Put server %s on the shelf, %s. Each of its tools will hold for a Yes.", spec.Name, DescribeWay(spec))), nil
		},
		Impact: func(tx *raftstore.Tx, spec manifest.Server) ([]*hold.Touch, error) {
			return k.users(tx, spec.Name+"/*", "will be offered its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, spec manifest.Server) error {
			return errors.Join(Put(tx, on.Cause, spec, false), on.Done(tx, "Server %s is on the shelf. A body may use its tools once its template names them, as %[1]s/*.", spec.Name))
		},
	}.In(il)

	k.retire = hold.Deed[named]{
		Kind: "server.retire",
		Weigh: func(tx *raftstore.Tx, n named) (hold.Terms, error) {
			s, err := FindServer(tx, n.Server)
			if err == nil && s.Rung == Retired {
				err = rpc.Conflict("server %s is retired already", s.Name)
			}
			return RetiringTerms(n.Server), err
		},
		Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
			return k.users(tx, n.Server+"/*", "loses its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, n named) error {
			return errors.Join(Retire(tx, on.Cause, n.Server), hooks.Changed(tx, n.Server), on.Done(tx, "Server %s is retired.", n.Server))
		},
	}.In(il)

	k.restore = hold.Deed[named]{
		Kind: "server.restore",
		Weigh: func(tx *raftstore.Tx, n named) (hold.Terms, error) {
			s, err := FindServer(tx, n.Server)
			if err != nil {
				return hold.Terms{}, err
			} else if s.Rung != Retired {
				return hold.Terms{}, rpc.Conflict("server %s is not retired", s.Name)
			}
			terms := ReachingTerms(tx, s.Spec(), fmt.Sprintf("Restore server %s, %s.", s.Name, DescribeWay(s.Spec())))
			terms.Binding = s.Did
			return terms, nil
		},
		Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
			return k.users(tx, n.Server+"/*", "regains its tools"), nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, n named) error {
			s, err := FindServer(tx, n.Server)
			if err != nil {
				return err
			}
			return errors.Join(Put(tx, on.Cause, s.Spec(), false), on.Done(tx, "Server %s is restored.", s.Name))
		},
	}.In(il)

	k.class = hold.Deed[grant]{
		Kind: "tool.class", Weigh: weighGrant,
		Impact: func(tx *raftstore.Tx, g grant) ([]*hold.Touch, error) { return k.users(tx, g.Tool, "can call it"), nil },
		Run: func(tx *raftstore.Tx, on hold.Occasion, g grant) error {
			o, err := Find(tx, g.Tool)
			if err != nil {
				return err
			}
			if o.Spec.Classes == nil {
				o.Spec.Classes = make(map[string]string)
			}
			o.Spec.Classes[o.Name] = g.Class
			return errors.Join(Put(tx, on.Cause, o.Spec, false), hooks.Changed(tx, o.Server.Name), on.Done(tx, "%s is %s.", g.Tool, g.Class))
		},
	}.In(il)

	il.Desk.Learn(k.phrases()...)
	return k
}

func weighGrant(tx *raftstore.Tx, g grant) (hold.Terms, error) {
	o, err := Find(tx, g.Tool)
	if err = cmp.Or(rpc.OneOf("class", g.Class, hold.Routine, hold.Consequential, hold.Grave), err); err != nil {
		return hold.Terms{}, err
	}
	if g.Class == o.Class() {
		return hold.Terms{}, rpc.Conflict("%s is %s already", g.Tool, g.Class)
	}
	terms := ClassingTerms(o.Class(), g.Class, fmt.Sprintf("Make version %d of %s %s; it is %s now.", o.Version, g.Tool, g.Class, o.Class()))
	terms.Binding = o.Binding()
	return terms, nil
}

func (k *Keeper) users(tx *raftstore.Tx, tool, words string) (touches []*hold.Touch) {
	for _, name := range k.hooks.Users(tx, tool) {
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
