package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file keeps a conversation within what the model can read at once.

// shorten trims the conversation by one step. If nothing more can go, its error ends with why.
func (c *completion) shorten(why string) error {
	shorter, ok := trim(c.req.Messages)
	if !ok || c.trims == maxTrims {
		return fmt.Errorf("this is more than the model can read at once; ask in fewer words, "+
			"offer fewer tools or use a model with a larger context (%s)", why)
	}
	c.req.Messages = shorter
	c.trims++
	return nil
}

// fit trims the conversation before it is sent, if the context is known.
func (c *completion) fit() error {
	for c.context > 0 && !c.fits() {
		why := fmt.Sprintf("it is about %d tokens, and the context is %d%s", c.tokens(), c.context, c.contextAdvice())
		if err := c.shorten(why); err != nil {
			return err
		}
	}
	return nil
}

// fits leaves an eighth of the context for the answer.
func (c *completion) fits() bool { return c.tokens() <= c.context-c.context/8 }

// tokens estimates the request on the high side, since a server that is sent too much may cut it in silence.
func (c *completion) tokens() int {
	const perPart = 8
	n := countTokens(c.req.System)
	for _, t := range c.tools.offered {
		n += 3*perPart + countTokens(t.Name) + countTokens(t.Description) + countTokens(string(t.Schema))
	}
	for _, m := range c.req.Messages {
		n += perPart + countTokens(m.Text) + len(m.State)/bytesPerToken + imageTokens*len(m.Images)
		for _, call := range m.Calls {
			n += 2*perPart + countTokens(call.Tool) + countTokens(call.Arguments)
		}
	}
	return n
}

// countTokens goes by how open models split text: a token for each digit, for two marks or for four letters.
func countTokens(text string) int {
	quarters := 0
	for _, r := range text {
		switch {
		case unicode.IsDigit(r), utf8.RuneLen(r) > 2:
			quarters += 4
		case r < utf8.RuneSelf && (unicode.IsLetter(r) || r == ' '):
			quarters++
		default:
			quarters += 2
		}
	}
	return (quarters + 3) / 4
}

// Ollama drops the front of a conversation that does not fit, and says nothing. Its OpenAI API cannot set the context.
const (
	ollamaFingerprint  = "fp_ollama"
	ollamaLeastContext = 2048
	ollamaUsualContext = 4096
)

var errOllamaCut = errors.New("the conversation did not fit Ollama's context, so it is trimmed here")

// checkOllamaContext learns the context of a model that Ollama has just answered with, if the request may
// not have fitted, and says so if it did not.
func (c *completion) checkOllamaContext(ctx context.Context) error {
	if c.tokens() < ollamaLeastContext/2 && !c.req.FindContext {
		return nil
	}
	c.context, c.contextLearnt = c.ollamaContext(ctx), true
	if !c.fits() {
		return errOllamaCut
	}
	return nil
}

// ollamaContext asks with what context the model is loaded. Older releases do not say, and have the usual one.
func (c *completion) ollamaContext(ctx context.Context) int {
	u := *c.base
	u.Path = strings.TrimSuffix(u.Path, "/v1") + "/api/ps"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return ollamaUsualContext
	}
	req.Header = c.header()
	resp, err := client.Do(req)
	if err != nil {
		return ollamaUsualContext
	}
	defer resp.Body.Close()
	var loaded struct {
		Models []struct {
			Name    string
			Context int `json:"context_length"`
		}
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxEvent)).Decode(&loaded) // then it has no models
	for _, m := range loaded.Models {
		if m.Context > 0 && (strings.EqualFold(m.Name, c.model) || strings.EqualFold(m.Name, c.model+":latest")) {
			return m.Context
		}
	}
	return ollamaUsualContext
}

func (c *completion) contextAdvice() string {
	if !c.contextLearnt {
		return ""
	}
	return fmt.Sprintf("; Ollama gives it %d tokens, so restart that with OLLAMA_CONTEXT_LENGTH=%d",
		c.context, 8*c.context)
}
