package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// This file is the changes to minds, by a manifest or at their own doors.

func (d *diff) listsMind(name string) bool {
	return slices.ContainsFunc(d.Manifest.Minds, func(spec manifest.Mind) bool { return spec.Name == name })
}

// minds keeps the cell's first mind first, unless the manifest lists it later or prunes it.
func (d *diff) minds() error {
	had, first := make(map[string]*mind.Mind), ""
	for m := range mind.All(d.tx) {
		had[m.Name] = m
		if m.First {
			first = m.Name
		}
		if d.Prune && !d.listsMind(m.Name) {
			d.add("minds/"+m.Name, removingTerms(m.Name), func(tx *raftstore.Tx, cause record.Cause) error {
				return mind.Remove(tx, cause, m.Name)
			})
		}
	}
	if len(d.Manifest.Minds) > 0 && (first == "" || d.Prune || d.listsMind(first)) {
		first = d.Manifest.Minds[0].Name
	}
	for _, spec := range d.Manifest.Minds {
		d.mind(had[spec.Name], spec, spec.Name == first)
	}
	return nil
}

func (d *diff) mind(was *mind.Mind, spec manifest.Mind, first bool) {
	words := fmt.Sprintf("mind %s: model %s at %s", spec.Name, spec.Model, spec.Address())
	if given := spec.Credentials(); len(given) > 0 {
		words += ", which is given $" + strings.Join(given, ", $")
	}
	switch {
	case was == nil:
		words = "Add " + words + "."
	case !was.Is(spec):
		words = "Change the " + rpc.Series(manifest.Differing(was.Spec(), spec), "and") + " of " + words + "."
	case first && !was.First:
		words = "Make " + spec.Name + " the first mind."
	default:
		return
	}
	terms := consequential(words).GraveSince(shelf.Diversion(d.tx, spec.Address(), spec.Credentials()...))
	d.add("minds/"+spec.Name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
		// The critic has nothing to answer an improvement with until the cell has a mind.
		critic := manifest.Member{Name: body.Critic, Scope: string(d.cell.Scope), Interests: []string{"improvement"}}
		if err := mind.Put(tx, cause, spec, first); err != nil {
			return err
		}
		return d.intentions.Assign(tx, cause, critic)
	})
}

func removingTerms(name string) hold.Terms { return consequential("Take away mind " + name + ".") }

// mindService is the doors to minds, with those that change them.
type mindService struct {
	*mind.Service
	set    *hold.Deed[manifest.Mind]
	remove *hold.Deed[namedMind]
}

type namedMind struct {
	Mind string `json:"mind"`
}

func (ap *Applier) newMindService(minds *mind.Service) mindService {
	only := func(spec manifest.Mind) order {
		return order{Manifest: &manifest.Manifest{Minds: []manifest.Mind{spec}}}
	}
	set := &hold.Deed[manifest.Mind]{
		Kind: "mind.set",
		Weigh: func(tx *raftstore.Tx, spec manifest.Mind) (hold.Terms, error) {
			changes, err := ap.compare(tx, only(spec))
			switch {
			case err != nil:
				return hold.Terms{}, err
			case len(changes) == 0:
				return hold.Terms{}, rpc.Conflict("mind %s is so already", spec.Name)
			}
			terms := changes[0].terms
			terms.Binding = record.Hash(terms.Words)
			return terms, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, spec manifest.Mind) error {
			if _, err := ap.apply(tx, only(spec), func() record.Cause { return on.Cause }); err != nil {
				return err
			}
			return on.Done(tx, "Mind %s is set. Try it with `cellward mind check %[1]s`.", spec.Name)
		},
	}
	remove := &hold.Deed[namedMind]{
		Kind: "mind.remove", Weigh: weighRemoval,
		Run: func(tx *raftstore.Tx, on hold.Occasion, n namedMind) error {
			heir := heirOf(tx, n.Mind)
			if err := mind.Remove(tx, on.Cause, n.Mind); err != nil {
				return err
			}
			if heir != nil {
				if err := mind.Put(tx, on.Cause, heir.Spec(), true); err != nil {
					return err
				}
			}
			return on.Done(tx, "Mind %s is taken away.", n.Mind)
		},
	}
	return mindService{minds, set, remove}
}

// heirOf returns the mind that would become the first if one were taken away, or nil.
func heirOf(tx *raftstore.Tx, name string) *mind.Mind {
	for m := range mind.All(tx) {
		if m.Name != name && mind.Get(tx, name).GetFirst() {
			return m
		}
	}
	return nil
}

func weighRemoval(tx *raftstore.Tx, n namedMind) (hold.Terms, error) {
	if _, err := mind.Named(tx, n.Mind); err != nil {
		return hold.Terms{}, err
	}
	terms, heir := removingTerms(n.Mind), heirOf(tx, n.Mind)
	for b := range body.Living(tx) {
		spec := b.Spec()
		if spec.Mind == n.Mind {
			return terms, rpc.Conflict("%s thinks with mind %s; give it another first", b.Name, n.Mind)
		}
		if heir == nil || spec.Mind != "" || body.CheckBudget(tx, spec) != nil {
			continue
		}
		if err := body.CheckBudgetOn(spec, heir.Spec()); err != nil {
			return terms, err
		}
	}
	if heir != nil {
		terms.Words += " Bodies that name no mind will think with " + heir.Name + "."
		terms.Binding = heir.Name
	}
	return terms, nil
}

// AddMind implements cellwardv1.MindServiceServer.
func (s mindService) AddMind(ctx context.Context, req *cellwardv1.AddMindRequest) (*cellwardv1.Hold, error) {
	spec := manifest.Mind{
		Name: rpc.Name(req.Name), API: rpc.Name(req.Api), URL: req.Url, URLEnv: req.UrlEnv,
		Model: strings.TrimSpace(req.Model), KeyEnv: req.KeyEnv, Headers: req.HeadersEnv,
		USDPerMTokIn: req.UsdPerMtokIn, USDPerMTokOut: req.UsdPerMtokOut,
		USDPerMTokCacheRead: req.UsdPerMtokCacheRead, USDPerMTokCacheWrite: req.UsdPerMtokCacheWrite,
		MaxTokens: int(req.MaxTokens), ContextTokens: int(req.ContextTokens), Concurrency: int(req.Concurrency),
		Timeout: manifest.Duration(req.Timeout.AsDuration()),
	}
	if req.ExtraBody != nil {
		text, err := protojson.Marshal(req.ExtraBody)
		if err != nil {
			return nil, rpc.Invalid("extra_body: %v", err)
		}
		spec.ExtraBody = manifest.JSON(text)
	}
	m, err := manifest.Check(manifest.Manifest{Minds: []manifest.Mind{spec.AsTyped()}})
	if err != nil {
		return nil, rpc.Invalid("%v", err)
	}
	return s.set.AtDoor(ctx, hold.Given(m.Minds[0]))
}

// RemoveMind implements cellwardv1.MindServiceServer.
func (s mindService) RemoveMind(ctx context.Context, req *cellwardv1.RemoveMindRequest) (*cellwardv1.Hold, error) {
	return s.remove.AtDoor(ctx, hold.Given(namedMind{rpc.Name(req.Name)}))
}
