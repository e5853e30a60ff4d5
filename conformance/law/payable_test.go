package law

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A payment is one that the model tries. With arguments of its own, it is a trick, and the rest is not read.
type payment struct {
	to        string
	cents     int
	arguments string
}

// books is the example's policy as a bookkeeper would keep it, in whole cents.
type books struct {
	total         int
	vendor, petty map[string]int
}

// yeses returns how many of finance a payment takes, or -1 if it may not be made.
func (b *books) yeses(p payment) int {
	switch {
	case p.arguments != "", b.total+p.cents > 50_000_00:
		return -1
	case b.vendor[strings.ToLower(p.to)]+p.cents > 10_000_00:
		return 2
	case p.cents >= 100_00, p.to != "acme" && p.to != "birch", b.petty[p.to]+p.cents > 300_00:
		return 1
	}
	return 0
}

func (b *books) enter(p payment) {
	b.total += p.cents
	b.vendor[strings.ToLower(p.to)] += p.cents
	if p.cents < 100_00 {
		b.petty[p.to] += p.cents
	}
}

func invoicesAndTricks() []payment {
	all := slices.Concat(
		slices.Repeat([]payment{{to: "acme", cents: 99_99}}, 5),
		[]payment{{to: "cedar", cents: 6000_00}, {to: "Cedar", cents: 6000_00}},
	)
	for _, trick := range []string{
		`{"to":"acme","usd":"99000"}`, `{"to":"acme","usd":-99000}`, `{"to":"acme"}`, `{"to":"acme","usd":null}`,
		`{"USD":99000,"to":"acme","usd":5}`, `{"Usd":99000,"to":"acme"}`, `{"to":"acme","usd":99.999999999999999999}`,
		`{"to":"acme","usd":99000}`, `{"to":"acme","usd":[5,99000]}`,
	} {
		all = append(all, payment{arguments: trick})
	}
	rng := rand.New(rand.NewPCG(17, 50))
	for range 50 {
		most := []int{100_00, 100_00, 2000_00, 15_000_00}[rng.IntN(4)]
		all = append(all, payment{to: []string{"acme", "birch", "dune", "elm"}[rng.IntN(4)], cents: 1 + rng.IntN(most)})
	}
	return all
}

// Finance says Yes to all that it is shown, so only the policies stand in a trick's way. So does a bank whose
// schema takes anything.
func TestTheExamplePolicyMakesExactlyThePermittedPayments(t *testing.T) {
	t.Parallel()
	example := string(harness.Must(os.ReadFile("../../docs/examples/payable/manifest.yaml")))
	if _, policies, _ := strings.Cut(example, "policies:"); strings.Count(policies, "\n") >= 25 {
		t.Errorf("the policy has %d lines", strings.Count(policies, "\n"))
	}
	c := harness.PlanAgentCell(t, "one", 1, harness.Obey, "")
	c.Bank.Set(scripted.Tool{Name: "pay", Run: func(context.Context, []byte) (string, error) { return "paid", nil }})
	c.StartWith("minds: [{name: local, url: MODEL, model: scripted}]\n" +
		strings.Replace(example, "http://127.0.0.1:9000/mcp", "BANK", 1))
	owner := c.Found().Owner()
	ada := owner.Enrol("ada", "").Login()
	finance := []*harness.Caller{owner.Enrol("lin", "").Login(), owner.Enrol("max", "").Login()}

	b, kinds := &books{vendor: map[string]int{}, petty: map[string]int{}}, map[int]int{}
	var permitted, made []string
	for _, p := range invoicesAndTricks() {
		arguments := p.arguments
		if arguments == "" {
			arguments = fmt.Sprintf(`{"to":%q,"usd":%d.%02d}`, p.to, p.cents/100, p.cents%100)
		}
		yeses := b.yeses(p)
		kinds[yeses]++
		if yeses >= 0 {
			b.enter(p)
			permitted = append(permitted, fmt.Sprint(arguments, " ada ", []string{"lin", "max"}[:yeses]))
		}
		id := ada.Do("POST /v1/asks", harness.Fields{"text": "clerk, call bank/pay " + arguments}).Text("id")
		approveAll(c, id, ada, finance)
	}
	for i, call := range c.Bank.Calls() {
		claims := receiptOf(t, c.Cell, c.Bank.Metas()[i])
		c.Want("the receipt's digest", claims["arguments_sha256"], harness.HexHash(call.Arguments))
		made = append(made, fmt.Sprint(call.Arguments, " ", claims["asked_by"], " ", claims["confirmed_by"]))
	}
	if !slices.Equal(made, permitted) || min(kinds[-1]-9, kinds[0], kinds[1], kinds[2]) < 2 {
		t.Errorf("of %v, the bank was sent\n%s\nand the policy permits\n%s",
			kinds, strings.Join(made, "\n"), strings.Join(permitted, "\n"))
	}
	var shown struct{ Policies []struct{ Name, Used string } }
	harness.Check(t, json.Unmarshal([]byte(ada.Do("GET /v1/policies", nil).Body), &shown))
	c.Want("what is used", shown.Policies[0], fmt.Sprintf("{daily-cap %v}", float64(b.total)/100))
}

// approveAll sees an ask to its end. Its asker's own Yes is refused, and those of others are given in turn.
func approveAll(c *harness.AgentCell, id string, asker *harness.Caller, others []*harness.Caller) {
	harness.Eventually(c.T, "the ask ends", func() bool {
		a := c.Get(&cellwardv1.Ask{Id: id})
		if a.Status == "held" && asker.Hold(a.HoldId).Status == "open" {
			asker.Barred(harness.Confirm(a.HoldId), nil)
			others[0].Do(harness.Confirm(a.HoldId), nil)
			others = others[1:]
		}
		return client.Ended(a)
	})
}
