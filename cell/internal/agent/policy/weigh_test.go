package policy

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// BenchmarkWeigh weighs a call under 100 policies that are all for its tool, of which ten are limits.
func BenchmarkWeigh(b *testing.B) {
	store := storetest.Open(b)
	storetest.Update(b, store, func(tx *raftstore.Tx) error {
		for i := range 100 {
			spec := manifest.Policy{
				Name: fmt.Sprint("p", i), Scope: "u:one", Tools: []string{"bank/pay"}, Class: hold.Consequential,
				When: fmt.Sprintf(`args.usd > %d && args.to in ["acme", "vendor%d"]`, 100*i, i),
			}
			if i%10 == 0 {
				spec.When, spec.Limit = "", &manifest.Limit{Sum: "args.usd", Per: 1e12, AtMost: "50000"}
			}
			if err := Put(tx, record.Cause{}, spec); err != nil {
				return err
			}
		}
		return nil
	})
	call := Call{Tool: "bank/pay", Arguments: []byte(`{"memo":"INV-006","to":"acme","usd":4999.95}`), Scope: "u:one"}
	storetest.Update(b, store, func(tx *raftstore.Tx) error {
		v, err := Weigh(tx, call)
		v.Charge(tx, "earlier")
		return err
	})
	storetest.Update(b, store, func(tx *raftstore.Tx) error {
		for b.Loop() {
			if v, err := Weigh(tx, call); err != nil || v.Class != hold.Consequential {
				b.Fatal(v, err)
			}
		}
		return nil
	})
}

func randomPolicy(rng *rand.Rand) manifest.Policy {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	p := manifest.Policy{
		Name: "p", Scope: pick("u:one", "u:one/f:ap"), Tools: []string{pick("bank/pay", "bank/*")},
		When: pick("", "args.usd > 5"), Class: pick(hold.Routine, hold.Consequential, hold.Grave, hold.Forbidden),
	}
	if p.Class != hold.Routine && rng.IntN(2) == 0 {
		p.Limit = &manifest.Limit{Sum: "args.usd", Per: 1e12, AtMost: pick("3", "8")}
	}
	if p.Class != hold.Routine && p.Class != hold.Forbidden && rng.IntN(2) == 0 {
		p.Approvers, p.Quorum, p.FourEyes = []string{"ada", pick("lin", "max")}, rng.IntN(3), rng.IntN(2) == 0
	}
	return p
}

func TestAChangeThatIsNotGraveLetsNoCallThroughWithLess(t *testing.T) {
	rng, plain := rand.New(rand.NewPCG(1, 7)), 0
	store := storetest.Open(t)
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		verdict := func(p *Policy, call Call) Verdict {
			set, err := Compile([]*Policy{p})
			if err != nil {
				t.Fatal(err)
			}
			return set.weigh(call, tx.Now(), storedTotals{tx})
		}
		for range 1000 {
			was, now := Declare(tx, randomPolicy(rng)), Declare(tx, randomPolicy(rng))
			if SettingTerms(was, now.Spec()).Class == hold.Grave {
				continue
			}
			plain++
			for range 10 {
				call := Call{
					Tool: []string{"bank/pay", "bank/refund"}[rng.IntN(2)], Class: hold.Consequential, Scope: "u:one/f:ap",
					Arguments: fmt.Appendf(nil, `{"usd":%d}`, rng.IntN(12)-1),
				}
				if rng.IntN(2) == 0 {
					call.Scope = "u:one"
				}
				before, after := verdict(was, call), verdict(now, call)
				had, has := before.AddTo(hold.Terms{}).Lists, after.AddTo(hold.Terms{}).Lists
				fewer := after.Class != hold.Forbidden && len(had) > 0 && (len(has) == 0 || has[0].Loosens(had[0]))
				if hold.Rank(after.Class) < hold.Rank(before.Class) || fewer {
					t.Fatalf("%s in place of %s takes %s from %s to %s",
						now.Entry, was.Entry, call.Arguments, before.Describe(), after.Describe())
				}
			}
		}
		return nil
	})
	if plain < 100 {
		t.Errorf("only %d changes were not grave", plain)
	}
}
