package agents

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/conformance/scripted"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// planWith plans a cell whose clerk thinks with one maker's server.
func planWith(
	t *testing.T, size int, maker *scripted.Maker, script func(scripted.Request) scripted.Reply,
) *harness.AgentCell {
	c := harness.PlanAgentCell(t, "one", size, script, "")
	c.Model = maker.NewModel(script)
	at := fmt.Sprintf("url: '%s', api: '%s'", harness.Serve(t, c.Model)+maker.Base, maker.API)
	c.StartWith(strings.Replace(harness.AgentManifest, "url: MODEL", at, 1))
	return c
}

func TestOnEachMakerABodyCallsHoldsLosesItsLeaderAndReplies(t *testing.T) {
	t.Parallel()
	for _, maker := range scripted.Makers {
		t.Run(maker.Name, func(t *testing.T) {
			t.Parallel()
			c := planWith(t, 3, maker, harness.Obey)
			c.Bank.Set(scripted.Tool{
				Name: "mail", Schema: `{"type":"object","properties":{"to":{"pattern":"^(?!\\.)[a-z.]+@.+$"}}}`,
			})
			c.Found()
			a := c.File("clerk, call bank/balance {}\nthen\n" + harness.Pay("acme"))
			h := c.NextHold(a, "open")
			leader, _ := c.Roles()
			leader.Close()
			c.Agree(h, nil)

			a = c.WantEnd(a, "replied", "")
			c.Want("the reply", harness.List(a.Reply, len(c.Calls("pay")), c.Model.Count()), "[done | 100 | paid 1 3]")
			if journey := harness.Journey(a); strings.Contains(journey, "went on without") {
				t.Error(journey)
			}
			keepState := []string{"openai", "anthropic", "gemini", "deepseek", "openrouter"}
			if sent := c.LastRequest(); slices.Contains(keepState, maker.Name) {
				c.Want("its two turns have their state", harness.List(sent.Sealed(sent.Messages[1]), sent.Sealed(sent.Messages[3])),
					"[true true]")
			}
		})
	}
}

func TestForgettingReachesAProvidersState(t *testing.T) {
	t.Parallel()
	c := planWith(t, 1, scripted.DeepSeek, harness.Obey)
	c.Found()
	me := c.Owner()
	me.Say("remember that the heron is grey", "replied", "Noted")
	me.Say("clerk, what of the heron?\ncall now {}", "replied", "done")
	harness.WantWords(t, c.Stored(), "reasoning_content")
	me.Say("forget the heron", "replied", "I forgot 1 note")
	c.Want("the state is left", strings.Contains(c.Stored(), "reasoning_content"), "false")
}

func TestCachedTokensHaveTheirOwnPrice(t *testing.T) {
	t.Parallel()
	c := planWith(t, 1, scripted.DeepSeek, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", TokensIn: 1_000_000, TokensOut: 1_000_000} // of which half the input is cached
	})
	c.Found()
	c.Want("with no price for them", c.AskAndWait("clerk, hello").Spend.Usd, "3")
	at := harness.Must(c.ListMinds(t.Context(), &cellwardv1.ListMindsRequest{})).Minds[0].Url
	c.Agree(c.AddMind(t.Context(), &cellwardv1.AddMindRequest{
		Name: "local", Url: at, Model: "scripted", UsdPerMtokIn: 1, UsdPerMtokOut: 2, UsdPerMtokCacheRead: 0.5,
	}))
	c.Want("with one", c.AskAndWait("clerk, hello").Spend.Usd, "2.75")
}

func TestAResultsImageIsKeptAndShownToTheModel(t *testing.T) {
	t.Parallel()
	const png = "\x89PNG\r\n\x1a\n and so on"
	c := planWith(t, 1, scripted.Anthropic, harness.Obey)
	chart := func(context.Context, []byte) (string, error) { return "a chart", nil }
	c.Bank.Set(scripted.Tool{Name: "balance", Image: []byte(png), Run: chart})
	c.Found()
	a := c.WantEnd(c.File("clerk, call bank/balance {}"), "replied", "a chart\n[image image/png]")
	kept := harness.Must(c.ListHops(t.Context(), &cellwardv1.ListHopsRequest{AskId: a.Id})).Hops[1].Images
	c.Want("the image", harness.List(c.LastRequest().Last().Images, len(kept), string(kept[0].Data) == png), "[1 1 true]")
}

func TestACheckSaysWhatAMindCanDo(t *testing.T) {
	t.Parallel()
	fetches := func(r scripted.Request) scripted.Reply {
		if len(r.Tools) > 0 && len(r.Results()) == 0 {
			return scripted.Reply{Calls: []scripted.Call{{Tool: r.Tools[0], Arguments: "{}"}}}
		}
		return scripted.Reply{Text: "It is " + r.Last().Text, TokensIn: 7, TokensOut: 3}
	}
	for _, try := range []struct {
		maker  *scripted.Maker
		script func(scripted.Request) scripted.Reply
		want   string
	}{
		{scripted.Gemini, fetches, "true: text works, usage works, prices advice, tools works"},
		{scripted.Ollama, fetches, "true: text works, usage works, prices advice, context advice, tools works"},
		{scripted.VLLM, harness.Obey, "false: text works, usage advice, prices advice, tools fails"},
		{scripted.OpenAI, func(scripted.Request) scripted.Reply { return scripted.Reply{Status: 401} }, "false: text fails"},
	} {
		c := planWith(t, 1, try.maker, try.script)
		c.Found()
		result := harness.Must(c.CheckMind(t.Context(), &cellwardv1.CheckMindRequest{Name: "local"}))
		var outcomes []string
		for _, f := range result.Findings {
			outcomes = append(outcomes, f.Name+" "+f.Outcome)
		}
		c.Want(try.maker.Name, fmt.Sprint(result.Works, ": ", strings.Join(outcomes, ", ")), try.want)
		harness.WantCount(t, "checks that were metered", len(c.Facts("mind.probed")), 1)
	}
}

func TestAReplysSchemaCrossesTheSeam(t *testing.T) {
	t.Parallel()
	one := harness.PlanCell(t, "one", 1)
	two := harness.PlanAgentCell(t, "two", 1, func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Text: []string{"Seven.", "```json\n7\n```"}[min(r.N-1, 1)]}
	}, "  - {name: counter, expose: [one]}\n")
	one.Knows(two.Cell)
	two.Knows(one)
	one.Found()
	two.Found()
	ask := func(text string) *cellwardv1.Ask {
		return harness.Decode[cellwardv1.Ask](one.Owner().Do("POST /v1/asks",
			harness.Fields{"text": text, "reply_schema": harness.Fields{"type": "integer"}}))
	}
	one.Want("the reply", one.WantEnd(ask("counter@two, how many?"), "replied", "").Reply, "7")
	one.WantEnd(ask("echo@two, seven"), "failed", "does not fit reply_schema")
}
