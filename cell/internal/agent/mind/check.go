package mind

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const (
	checkTimeout = 3 * time.Minute // a local server may have to load its model
	checkTokens  = 4096            // of each answer, thinking included
	ampleContext = 16 << 10        // for a body with tools
)

// How one part of a check came out.
const (
	works  = "works"
	fails  = "fails"
	advice = "advice"
)

// CheckMind implements cellwardv1.MindServiceServer.
func (s *Service) CheckMind(
	ctx context.Context, req *cellwardv1.CheckMindRequest,
) (*cellwardv1.CheckMindResponse, error) {
	c := check{result: &cellwardv1.CheckMindResponse{Works: true}}
	err := s.Store.View(ctx, func(tx *raftstore.Tx) error {
		m, err := Named(tx, req.Name)
		if err == nil {
			c.spec = m.Spec()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	calling, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	failure := c.run(calling)

	chain := rpc.From(ctx).Who()
	return c.result, s.Store.Update(context.WithoutCancel(ctx), func(tx *raftstore.Tx) error {
		charge := Price(c.spec, c.used)
		charge.add(tx, c.spec.Name, Kernel, 0)
		cause := record.DirectCause(tx, s.Cell(), chain, "minds/"+c.spec.Name, "check mind "+c.spec.Name)
		if err := cause.Append(tx, "mind.probed", "minds/"+c.spec.Name, charge.Subject(c.spec.Name)); err != nil {
			return err
		}
		return Observe(tx, s.Cell(), c.spec, failure)
	})
}

// A check is a few small calls to a mind, and what they show.
type check struct {
	spec   manifest.Mind
	used   llm.Answer // the tokens of them all
	noted  map[string]bool
	result *cellwardv1.CheckMindResponse
}

func (c *check) say(name, outcome, format string, args ...any) {
	c.result.Works = c.result.Works && outcome != fails
	finding := &cellwardv1.MindFinding{Name: name, Outcome: outcome, Words: fmt.Sprintf(format, args...)}
	c.result.Findings = append(c.result.Findings, finding)
}

func (c *check) call(ctx context.Context, req llm.Request) (llm.Answer, error) {
	brief := c.spec
	if brief.MaxTokens == 0 || brief.MaxTokens > checkTokens {
		brief.MaxTokens = checkTokens
	}
	answer, err := Complete(ctx, brief, req)
	c.used.TokensIn += answer.TokensIn
	c.used.TokensOut += answer.TokensOut
	c.used.CacheRead += answer.CacheRead
	c.used.CacheWritten += answer.CacheWritten
	for _, note := range answer.Notes {
		if !c.noted[note] {
			c.noted[note] = true
			c.say("setting", advice, "%s", note)
		}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer came within %s", checkTimeout)
	}
	return answer, err
}

// run returns the failure of the first call, which says whether the mind is healthy.
func (c *check) run(ctx context.Context) error {
	c.noted = make(map[string]bool)
	began := time.Now()
	answer, err := c.call(ctx, llm.Request{Messages: []llm.Message{{Role: "user", Text: "Say OK."}}, FindContext: true})
	switch {
	case err != nil:
		c.say("text", fails, "%v", err)
		return err
	case strings.TrimSpace(answer.Text) == "":
		c.say("text", fails, "its answer was empty; if the model thinks first, raise max_tokens")
	default:
		c.say("text", works, "it answered in %.1f s: %s", time.Since(began).Seconds(), rpc.Brief(answer.Text, 60))
	}
	c.usage(answer)
	c.context(answer.ContextTokens)
	c.tools(ctx)
	return nil
}

func (c *check) usage(answer llm.Answer) {
	if answer.Estimated {
		c.say("usage", advice, "the server does not count tokens, so the meter and budgets go by estimates")
	} else {
		c.say("usage", works, "the server counted %d tokens in and %d out", answer.TokensIn, answer.TokensOut)
	}
	switch {
	case !c.spec.Priced():
		c.say("prices", advice, "it is metered as free; if it is not, set usd_per_mtok_in and usd_per_mtok_out")
	case c.spec.USDPerMTokCacheRead == 0:
		c.say("prices", advice, "cached tokens are metered at the full price; set usd_per_mtok_cache_read")
	}
}

// context tells of the context that Ollama has loaded the model with. No other server cuts in silence.
func (c *check) context(loaded int) {
	switch {
	case loaded == 0:
	case loaded < c.spec.ContextTokens:
		c.say("context", fails, "context_tokens is %d, but Ollama gives the model %d, and would drop the rest; "+
			"restart it with OLLAMA_CONTEXT_LENGTH=%[1]d", c.spec.ContextTokens, loaded)
	case loaded < ampleContext:
		c.say("context", advice, "Ollama gives the model %d tokens, which is little for tools; "+
			"restart it with OLLAMA_CONTEXT_LENGTH=32768, and set context_tokens to the same", loaded)
	default:
		c.say("context", works, "Ollama gives the model %d tokens", loaded)
	}
}

// tools has the model fetch a word that it could not guess.
func (c *check) tools(ctx context.Context) {
	req := llm.Request{
		Messages: []llm.Message{{Role: "user", Text: "Call the tool get_word, and then tell me the word that it gives."}},
		Tools:    []llm.Tool{{Name: "get_word", Description: "Gives the word of the day."}},
	}
	asked, err := c.call(ctx, req)
	switch {
	case err != nil:
		c.say("tools", fails, "%v", err)
		return
	case len(asked.Calls) == 0:
		c.say("tools", fails, "the model called no tool, so it suits only bodies that have none. "+
			"vLLM needs --enable-auto-tool-choice, and llama.cpp needs --jinja")
		return
	}
	word := "HERON" + rand.Text()[:4]
	req.Messages = append(req.Messages,
		llm.Message{Role: "assistant", Text: asked.Text, Calls: asked.Calls, State: asked.State})
	for _, call := range asked.Calls {
		req.Messages = append(req.Messages, llm.Message{Role: "tool", CallID: call.ID, Text: word})
	}
	told, err := c.call(ctx, req)
	switch {
	case err != nil:
		c.say("tools", fails, "it called a tool, and then: %v", err)
	case !strings.Contains(strings.ToUpper(told.Text), word):
		c.say("tools", fails, "it called a tool, and did not use the result")
	default:
		c.say("tools", works, "it called a tool, and used the result")
	}
}
