//go:build outside

package app

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

// refuseOthers has the example's check take a receipt, and then that receipt with other bytes, arguments and claims.
const refuseOthers = `
import bank, json, jwt, sys
keys, meta = jwt.PyJWKClient(sys.argv[1] + "/.well-known/jwks.json"), json.loads(sys.argv[2])
head, claims, signature = meta["cellward/receipt"].split(".")
forged = jwt.utils.base64url_encode(jwt.utils.base64url_decode(claims).replace(b"owner", b"other")).decode()
for change, arguments in [
    ({}, {"to": "acme", "usd": 10.1}),
    ({"cellward/arguments": '{"to":"acme","usd":99}'}, {"to": "acme", "usd": 99}),
    ({}, {"to": "acme", "usd": 99}),
    ({"cellward/receipt": f"{head}.{forged}.{signature}"}, {"to": "acme", "usd": 10.1}),
]:
    try:
        print(bank.check(keys, meta | change, "twin/pay", arguments)["asked_by"])
    except Exception as refusal:
        print(refusal)
`

func TestAccountsPayableWithThePythonBank(t *testing.T) {
	sh, example := newShell(t), must(filepath.Abs("../../../../docs/examples/payable"))
	python := func(args ...string) *job {
		cmd := exec.CommandContext(t.Context(), "python", args...)
		cmd.Dir = example
		cmd.Env = slices.Concat(sh.env, []string{"PYTHONDONTWRITEBYTECODE=1"})
		return sh.launch(cmd, func() {})
	}
	door, twin := "http://"+sh.addr(0), scripted.NewMCP(scripted.Tool{Name: "pay"})
	python("bank.py", door, fmt.Sprint(sh.port+300)).awaits("Uvicorn running")
	sh.put("m.yaml", strings.NewReplacer(
		"127.0.0.1:9000", sh.addr(300), "[bank/pay], max_rounds", "[bank/pay, twin/pay], max_rounds",
		"crew:", "  - {name: twin, url: '"+serveHTTP(t, twin)+"', classes: {pay: routine}}\ncrew:",
	).Replace(string(must(os.ReadFile(example+"/manifest.yaml")))))
	sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest m.yaml --model m --port ", sh.port),
		"--mind", serveHTTP(t, scripted.NewModel(obey))).awaits("Try:")
	seats := make(map[string]string)
	for _, name := range []string{"ada", "lin"} {
		code := authenticator(sh.ok("", "enroll "+name))
		seats[name] = name + ".seat"
		sh.put(seats[name], jsonField(sh.ok("", "login --json "+name+" --code "+code()), "token"))
		sh.ok("", "login --secret-file .cellward/one/cell.secret")
	}

	sh.ok("payment 1: $10.10 to acme, approved by nobody", "ask", `clerk, bank/pay {"to":"acme","usd":10.10}`)
	sh.ok("a Yes from 2 of ada, lin and max", "policy test bank/pay", `{"to":"elm","usd":12000}`)
	var holds []string
	var asks []*job
	for _, to := range []string{"=Åse", "elm"} {
		ask := sh.start("ask", `clerk, bank/pay {"to":"`+to+`","usd":12000}`).awaits("cellward yes ")
		holds, asks = append(holds, holdIn(t, ask.stderr.String())), append(asks, ask)
	}
	sh.fails(exitFailed, "not confirmed: "+holds[0], "yes "+strings.Join(holds, " "))
	sh.ok("policies   large", "holds --mine --seat-file "+seats["ada"])
	for _, seat := range []string{seats["ada"], seats["lin"]} {
		sh.ok(holds[1], "yes --seat-file "+seat+" "+strings.Join(holds, " "))
	}
	for _, ask := range asks {
		ask.awaits("approved by ada and lin")
	}
	sh.ok("daily-cap forbids it", "ask", `clerk, bank/pay {"to":"fir","usd":25990}`)
	sh.ok("24010.1", "policy ls")

	found := sh.ok("ada, lin", "calls --tool bank/pay --since 30d --csv --where", "args.usd > 1000")
	if strings.Count(found, "\n") != 3 || !strings.Contains(found, "$12000.00 to =Åse") {
		t.Errorf("the auditor is given %s", found)
	}
	sh.put("lower.yaml", "policies:\n  - {name: daily-cap, tools: [bank/pay], class: forbidden,\n"+
		"     limit: {sum: args.usd, per: 24h, at_most: 20000}}")
	sh.ok("Of the past week's 3 calls, 1 would have gone otherwise", "apply -f lower.yaml --dry-run")
	sh.put("typo.yaml", "policies:\n  - name: typo\n    tools: [bank/pay]\n    when: args.usdd > 5")
	sh.fails(exitFailed, `typo.yaml, line 4: policies[0].when: policy typo reads args.usdd`, "apply -f typo.yaml")
	sh.ok("", "record export -o record.jsonl")
	sh.ok("Verified", "record verify record.jsonl")
	if export := string(must(os.ReadFile(sh.dir + "/record.jsonl"))); !strings.Contains(export, `\"usd\":10.10}`) ||
		!strings.Contains(export, "payment 1: $10.10") {
		t.Error("the export lacks the routine payment's arguments or result")
	}

	sh.ok("", "ask", `clerk, twin/pay {"to":"acme","usd":10.10}`)
	checked := python("-c", refuseOthers, door, jsonOf(twin.Metas()[0]))
	const want = "owner\nthe receipt is for another call\nthe arguments are not those that were approved\n" +
		"Signature verification failed\n"
	if checked.status() != 0 || checked.stdout.String() != want {
		t.Error(checked)
	}
}

func jsonOf(value any) string { return string(must(json.Marshal(value))) }

func jsonField(text, name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(text), &fields) // then it has no such field
	return fmt.Sprint(fields[name])
}
