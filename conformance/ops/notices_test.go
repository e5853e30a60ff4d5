package ops

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func readAsItIs(body []byte) (string, error) { return string(body), nil }

func TestApproversAreToldAcrossAFailover(t *testing.T) {
	t.Setenv("MAIL_PASSWORD", "the-mail-servers-own")
	slack, teams, mail, hook, old := &inbox{t: t}, &inbox{t: t}, &inbox{t: t}, &inbox{t: t}, &inbox{t: t}
	people := []*inbox{slack, teams, mail}
	c := harness.PlanAgentCell(t, "one", 3, harness.Obey, `
policies: [{name: large, tools: [bank/pay], when: args.amount > 1000}]
webhook: {url: '`+old.serveHTTP(readAsItIs)+`'}
notifiers:
  - {name: chat, kind: slack, url: '`+slack.serveHTTP(readSlack)+`', arguments: true}
  - {name: team, kind: teams, url: '`+teams.serveHTTP(readTeams)+`', arguments: true}
  - {name: hook, kind: webhook, url: '`+hook.serveHTTP(readAsItIs)+`', policies: [large]}
  - name: post
    kind: mail
    url: `+mail.serveSMTP("the-mail-servers-own")+`
    from: Cellward <cell@example.com>
    to: [ap@example.com]
    arguments: true
    username: cell
    password_env: MAIL_PASSWORD
`)
	release := c.StallPayments()
	defer release()
	c.Found()
	for _, in := range people {
		in.down.Store(true)
	}

	const memo = `<!channel> & [Yes](http://a.test) *Åse*\r\nBcc: x@a.test`
	a := c.File(`clerk, call bank/pay {"amount":7654,"memo":"` + memo + `","to":"acme"}`)
	h := c.NextHold(a, "open")
	harness.WantWords(t, c.AwaitWatch("failing-notifiers", "red"), "notifier")
	harness.Eventually(t, "each says why it fails", func() bool {
		shown := c.Owner().Do("GET /v1/notifiers", nil).Body
		return strings.Count(shown, "status 503") == 2 && strings.Contains(shown, "it is down")
	})

	leader, _ := c.Roles()
	c.Agree(h, nil)
	c.AwaitPayments(1)
	leader.Close()
	for _, in := range people {
		in.down.Store(false)
	}
	for _, in := range people {
		in.await("bank/pay was approved in cell one", "Yes from: owner", "Policies: large", "/#/holds/"+h.Id, memo)
		in.await("bank/pay has an unknown outcome", "the leader was lost")
	}
	c.Resolve(c.NextHold(a, "unknown"), "ran")

	small := c.NextHold(c.File(`clerk, call bank/pay {"amount":5,"memo":"`+strings.Repeat("&", 4000)+`","to":"b"}`), "open")
	for _, in := range people {
		in.await("was resolved by owner", h.Id)
		in.await("bank/pay waits for approval", "Waits for: a Yes from owner", "(cut)", small.Id)
	}
	harness.WantWords(t, mail.all(), "ap@example.com")
	c.AwaitWatch("failing-notifiers", "green")

	// Nobody who has not asked for arguments is sent any, and a notifier of one policy hears of no other hold.
	hook.await(`"event":"hold.opened"`, `"policies":["large"]`, `"words":"owner asks for bank/pay."`)
	hook.await(`"event":"hold.resolved"`)
	old.await(small.Id)
	if told := hook.all() + old.all(); strings.Contains(told, "Åse") || strings.Contains(told, `"amount`) ||
		strings.Contains(hook.all(), small.Id) || strings.Contains(old.all(), "hold.confirmed") {
		t.Errorf("the webhooks were told %s", told)
	}
}

func TestALevelsNotifierIsWarnedOfExpiry(t *testing.T) {
	t.Parallel()
	in := &inbox{t: t}
	c := harness.NewAgentCell(t, 1, harness.Obey, `
levels: [{scope: f:ap, hold_for: 3s}]
notifiers: [{name: chat, kind: slack, url: '`+in.serveHTTP(readSlack)+`', scope: f:ap, events: [expiring, decided]}]
`)
	owner := c.Owner()
	elsewhere := owner.Held("open floor ops")
	owner.Do("POST /v1/holds/"+elsewhere+":cancel", nil)
	cancelled := owner.Held("open room one on floor ap")
	owner.Do("POST /v1/holds/"+cancelled+":cancel", harness.Fields{"reason": "a private matter"})
	lapsed := owner.Held("open room two on floor ap")

	in.await("level.open has expired", lapsed)
	var titles []string
	for text := range strings.SplitSeq(in.all(), "\n\n") {
		titles = append(titles, strings.TrimSuffix(strings.Split(text, "\n")[0], " in cell one"))
	}
	c.Want("the notices", strings.Join(titles, ", "),
		"level.open was cancelled by owner, level.open is about to expire, level.open has expired")
	c.Want("the reason is told", strings.Contains(in.all(), "private"), "false")
	harness.Eventually(t, "nothing is owed", func() bool {
		return harness.Must(c.ListNotifiers(t.Context(), &cellwardv1.ListNotifiersRequest{})).Notifiers[0].Owed == 0
	})
}
