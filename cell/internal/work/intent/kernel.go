package intent

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// The kernel's own intentions are rows like any other, but file no runs from here.
// Higher packages do their work, beneath their markers, for as long as they stand.

// The ids of the kernel's intentions.
const (
	Business       = "business"
	Security       = "security"
	Resiliency     = "resiliency"
	Compliance     = "compliance"
	Cost           = "cost"
	OperatingState = "operating-state"
)

// TheKernel is who declares them.
const TheKernel = principal.KernelName

// kernels finds them without a walk past all that were declared since.
var kernels = intentions.Index("intention.kernel", func(in *Intention) raftstore.Key {
	if in.Kind != Kernel {
		return ""
	}
	return in.key()
})

type purpose struct {
	id, serves, words string
	wakesOn           string
	without           string // what is lost while it rests
	answersReds       bool
}

var kernelPurposes = []purpose{
	{
		id: Business, serves: "business", words: "keep this world useful: when a person's objective fails, say where",
		wakesOn: "a person's failed objective", without: "Failed objectives will go unremarked.",
	}, {
		id: Security, serves: "security",
		words:   "keep this world secure: when knocks are refused or a peer's key changes, say so",
		wakesOn: "refused knocks, or a changed peer key",
		without: "Refused knocks and changed peer keys will go unremarked; they are still refused.",
	}, {
		id: Resiliency, serves: "resiliency", words: "keep this world resilient: when a watch goes red, get it green",
		answersReds: true,
		wakesOn:     "a red watch",
		without: "Watches will still go red, but no lever will be pulled, " +
			"and a failed server will wait for its slow retry.",
	}, {
		id: Compliance, serves: "compliance",
		words:   "keep this world accountable: check the record against its hashes as it grows",
		wakesOn: "each hour in which the record has grown", without: "The record will not be checked.",
	}, {
		id: Cost, serves: "cost", words: "keep this world within its means: when spend nears a budget, say so",
		wakesOn: "spend that nears a budget", without: "No warning will come before a budget is spent; budgets still hold.",
	}, {
		id: OperatingState, serves: "business", words: "keep the operating state: when a measurement goes red, get it green",
		answersReds: true,
		wakesOn:     "a red measurement", without: "The measurements will still go red, but nothing will answer them.",
	},
}

// own returns the zero purpose for an id that is not the kernel's.
func own(id string) purpose {
	if i := slices.IndexFunc(kernelPurposes, func(p purpose) bool { return p.id == id }); i >= 0 {
		return kernelPurposes[i]
	}
	return purpose{}
}

// Boot declares each of the kernel's intentions that the cell has never had. One
// that a person has rested stays rested.
func Boot(tx *raftstore.Tx, cell *identity.Cell) error {
	for _, p := range kernelPurposes {
		// any fault but a missing row is kept by the transaction
		if _, err := byID.Get(tx, raftstore.Text(p.id)); err == nil {
			continue
		}
		in := &Intention{
			Id: p.id, Kind: Kernel, Words: p.words, Text: p.words, Serves: p.serves, Scope: string(cell.Scope),
			DeclaredBy: TheKernel, Planner: ask.Kernel, Seq: counts.Add(tx, "", 1), DeclaredAt: tx.Now().UnixNano(),
		}
		if p.answersReds {
			in.Planner, in.Interests = ask.Planner, []string{record.WatchRed}
		}
		in.Marker = record.Mint(tx, &record.Marker{Kind: ask.Intention, Ref: in.ref(), Scope: in.Scope})
		if err := in.stand(tx, record.Cause{Chain: cell.Chain(), Marker: in.Marker}); err != nil {
			return err
		}
	}
	return nil
}

// checkNotKernels returns a 409 if an ask's words are those of a kernel's intention that stands.
func checkNotKernels(tx *raftstore.Tx, a *ask.Ask, words string) error {
	if a.Target() != ask.Kernel && a.Target() != ask.Planner {
		return nil
	}
	said := ask.Bare(ask.Tidy(words))
	for _, p := range kernelPurposes {
		if said == ask.Bare(p.words) && Own(tx, p.id) != nil {
			return rpc.Conflict("the kernel's is at work; stop it first, or say what is different. "+
				"Its stop is “stop intention %s”", p.id)
		}
	}
	return nil
}

// Own returns one of the kernel's intentions, or nil while it rests.
func Own(tx *raftstore.Tx, id string) *Intention {
	// any fault but a missing row is kept by the transaction
	if in, _ := byID.Get(tx, raftstore.Text(id)); in.GetStatus() == Standing {
		return in
	}
	return nil
}

// Cause returns the cause of what the intention does.
func (in *Intention) Cause(cell *identity.Cell) record.Cause {
	return record.Cause{Scope: in.Scope, Chain: cell.Chain(in.DeclaredBy, "intention "+in.Id), Marker: in.Marker}
}

// Woke counts one run of a kernel's intention, and the ask that it filed, if any.
func (in *Intention) Woke(tx *raftstore.Tx, askID string) {
	in.Runs++
	if askID != "" {
		in.LastAsk = askID
	}
	in.save(tx)
}

// Mark sets a marker of the kernel's own beneath another, and returns its id.
// If people are behind its cause, they are the initiators of whatever it wakes.
func Mark(tx *raftstore.Tx, cause record.Cause, beneath, kind, words string) (string, error) {
	cause.Marker = beneath
	by := principal.OfKernel(token.Scope(cause.Scope))
	by.Initiators = cause.Initiators
	m, err := record.Mark(tx, cause, by, kind, rpc.Brief(words, markRunes), 0)
	if err != nil {
		return "", err
	}
	return m.ID(), nil
}

const markRunes = 2000

// concerns reports whether a marker wakes an intention that is interested in its kind:
// one set at its level or within it, or a red watch of the whole cell.
func (in *Intention) concerns(m *record.Marker) bool {
	here, there := token.Scope(in.Scope), token.Scope(m.Scope)
	return here.Contains(there) || m.Kind == record.WatchRed && m.Setter().Kind == principal.Kernel && there.Parent() == ""
}

// Topics returns those of the kernel's intentions.
func Topics(store *raftstore.Store) (topics []raftstore.Topic, err error) {
	err = store.Peek(func(tx *raftstore.Tx) error {
		for _, p := range kernelPurposes {
			in, err := byID.Get(tx, raftstore.Text(p.id))
			if err != nil {
				return err
			}
			topics = append(topics, intentions.Row(in.key()))
		}
		return nil
	})
	return topics, err
}

// IsOwn implements ask.Intentions.
func (*Service) IsOwn(words string) bool {
	return slices.ContainsFunc(kernelPurposes, func(p purpose) bool { return ask.Bare(p.words) == words })
}
