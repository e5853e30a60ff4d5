package celexpr

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func callWith(arguments string) *Call {
	return &Call{
		Args: ReadArgs([]byte(arguments)), Tool: "bank/pay", Body: "clerk", Asker: "ada", Scope: "u:one/f:ap",
		Now: time.Date(2030, 1, 5, 9, 0, 0, 0, time.UTC),
	}
}

func TestAConditionHoldsOrSaysWhyItHasNoValue(t *testing.T) {
	const petty = `args.usd < 100 && args.to in ["acme", "birch"]`
	many := `{"l":[` + strings.Repeat("1,", 999) + `1]}`
	for _, c := range [][3]string{
		{petty, `{"usd":99.99,"to":"acme"}`, "true"},
		{petty, `{"usd":1e2,"to":"acme"}`, "false"},
		{petty, `{"usd":5,"to":"Acme"}`, "false"},
		{petty, `{"usd":5,"to":"acme","id":9007199254740993}`, "true"},
		{petty, `{"to":"acme"}`, "the arguments have no field usd"},
		{petty, `{"usd":"5","to":"acme"}`, "wrong type"},
		{petty, `{"usd":null,"to":"acme"}`, "wrong type"},
		{petty, `{"usd":5,"to":["acme"]}`, "wrong type"},
		{petty, `{"usd":5,"USD":99000,"to":"acme"}`, `the keys "USD" and "usd" for one`},
		{petty, `{"usd":5,"uſd":99000,"to":"acme"}`, "for one"},
		{petty, `{"usd":99.999999999999999999,"to":"acme"}`, "more digits than a double keeps"},
		{petty, `{"usd":1e-999,"to":"acme"}`, "more digits than a double keeps"},
		{petty, `[]`, "not a JSON object"},
		{`has(args.usd) && args.usd > 10000`, `{"Usd":99000}`, `the key "Usd" for "usd"`},
		{`"amount_usd" in args`, `{"amountUsd":1}`, `the key "amountUsd" for "amount_usd"`},
		{`args.lines.exists(l, has(l.usd))`, `{"lines":[{"usd":1},{"USD":2}]}`, `the key "USD"`},
		{`5 in args.ids`, `{"ids":[5.0000000000000000001]}`, "more digits"},
		{`args.account == 123`, `{"account":"123"}`, "wrong type"},
		{`args.account != 123`, `{"account":123.0}`, "false"},
		{`args.memo == null`, `{"memo":"x"}`, "false"},
		{`args.a + args.b <= 0.3`, `{"a":0.1,"b":0.2}`, "true"},
		{`2 * args.usd > 100 && args.usd % 50 > 0`, `{"usd":50.01}`, "true"},
		{`args.usd / args.n > 1`, `{"usd":5,"n":0}`, "division by zero"},
		{`sum(args.lines.map(l, l.n * l.usd)) == 3.3`, `{"lines":[{"n":3,"usd":1.1}]}`, "true"},
		{`sum(args.l) < 100`, `{"l":[99000,-98999]}`, "an amount is negative"},
		{`args.to.trim().lowerAscii().matches("^acme$")`, `{"to":" ACME "}`, "true"},
		{`tool + body + asker == "bank/payclerkada" && scope.endsWith("f:ap") && now.getDayOfWeek() == 6`, `[`, "true"},
		{`args.l.all(a, a == 1)`, many, "true"},
		{`args.l.all(a, args.l.all(b, a == b))`, many, "cost limit exceeded"},
		{`args.l.all(a, !(2 in args.l))`, many, "cost limit exceeded"},
		{`args.usd`, `{"usd":1}`, "wrong type"},
	} {
		e, err := Compile(c[0], Condition)
		if err != nil {
			t.Fatalf("%s: %v", c[0], err)
		}
		holds, err := e.Holds(callWith(c[1]))
		got := fmt.Sprint(holds)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) || err != nil && holds {
			t.Errorf("%s of %.60s gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAmountsAreExactAndKeysHaveOneSpelling(t *testing.T) {
	e, _ := Compile("args.n", Amount)
	for arguments, want := range map[string]string{
		`{"n":0.10}`: "0.1 0.1", `{"n":12345678901.23}`: "12345678901.23 12345678901.23", `{"n":1e3}`: "1000 1000",
		`{"n":-1}`: "an amount is negative -1", `{"n":"7"}`: "a value has the wrong type 7",
	} {
		amount, err := e.Amount(callWith(arguments))
		key, _ := e.Key(callWith(arguments))
		got := fmt.Sprint(amount, " ", key)
		if err != nil {
			got = fmt.Sprint(err, " ", key)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", arguments, got, want)
		}
	}
}

func TestAnExpressionThatCannotWorkIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`args.usd = 5`:                   "write ==",
		`args.usd > 10,000`:              "no commas",
		`args.to == “acme”`:              "as plain ones",
		`usd > 5`:                        "at character 1: undeclared reference to 'usd'; there are args",
		`asker`:                          "it gives string, and must give true or false",
		`args.a.matches(args.b)`:         "written out",
		`args.a.matches("(ab){900}")`:    "too large",
		strings.Repeat("1+", 5000) + "1": "size exceeds limit",
	} {
		if _, err := Compile(text, Condition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %s", text, err, want)
		}
	}
}

func TestReadsFollowLoopsAndIndexes(t *testing.T) {
	e, _ := Compile(`has(args.a) && args["b-c"] > 1 && args.lines.all(l, l.to in ["x"]) && args.lines[0].n`, Condition)
	const want = "[{[a]  true} {[b-c]  false} {[b-c] number false} {[lines]  false} {[lines [] to]  false} " +
		"{[lines [] to] string false} {[lines]  false} {[lines [] n]  false}]"
	if got := fmt.Sprint(e.Reads()); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzCondition(f *testing.F) {
	f.Add(`args.a / args.b > sum(args.l) || args.l.exists(x, x in [1, 2])`, `{"a":1e308,"b":1e-308,"l":[0,{"A":1}]}`)
	f.Add(`double("NaN") * args.a > 1.0`, `{"a":0e999999999}`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		e, err := Compile(text, Condition)
		if err != nil {
			return
		}
		holds, err := e.Holds(callWith(arguments))
		if err != nil && (holds || strings.Contains(err.Error(), "internal error")) {
			t.Errorf("it gives %v, %v", holds, err)
		}
	})
}
