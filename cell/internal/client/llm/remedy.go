package llm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// remedy prepares the next attempt and says how long to wait for it, or gives
// the error that ends the call. Every remedy has a bound of its own.
func (c *completion) remedy(err error) (time.Duration, error) {
	f, ok := errors.AsType[*failure](err)
	switch {
	case errors.Is(err, errOllamaCut):
		return 0, nil
	case !ok, f.final():
		return 0, err
	case f.malformed() && c.lowerMaxTokens(f.words):
		return 0, nil
	case f.overflow():
		return 0, c.shorten(f.words)
	case c.mend(f):
		return 0, nil
	case !f.passing():
		return 0, f
	case f.retryAfter > maxRetryAfter:
		return 0, fmt.Errorf("%w; it asks to be left for %s", f, f.retryAfter.Round(time.Second))
	}
	c.failures++
	if c.failures == maxAttempts {
		return 0, fmt.Errorf("%w (tried %d times)", f, maxAttempts)
	}
	if f.retryAfter > 0 {
		return f.retryAfter, nil
	}
	wait := c.patience.backoff << (c.failures - 1)
	return wait + rand.N(wait/4+1), nil
}

var (
	aboutImages  = regexp.MustCompile(`(?i)image|vision|multi-?modal`)
	aboutSchemas = regexp.MustCompile(`(?i)schema|grammar|function_declarations|\btools?\b`)
	aboutStates  = regexp.MustCompile(`(?i)reasoning|thinking|thought|signature|encrypted|extra_content|\bitem\b`)
)

// mend changes the request in a way that a failure suggests, and reports whether it did.
func (c *completion) mend(f *failure) bool {
	notFound := f.status == http.StatusNotFound
	switch {
	case aboutImages.MatchString(f.words) && c.dropImages():
	case notFound && aboutStates.MatchString(f.words) && c.dropStates():
	case notFound && c.addVersion():
	case !f.malformed():
		return false
	case strings.Contains(f.words, "/v1/responses") && c.switchToResponses():
	case c.adjust(f.words):
	case c.tools.setAsideBlamed(f.words):
	case aboutStates.MatchString(f.words) && c.dropStates():
	case aboutSchemas.MatchString(f.words) && c.tools.simplify():
	default:
		return c.dropReplySchema() || c.dropImages()
	}
	return true
}

// switchToResponses is for OpenAI's models that take tools by no other API.
func (c *completion) switchToResponses() bool {
	if _, isChat := c.api.(*chat); !isChat {
		return false
	}
	if before, _, isDeployment := strings.Cut(c.base.Path, azureDeployments); isDeployment {
		c.model = c.base.Path[len(before)+len(azureDeployments):]
		c.base.Path, c.base.RawQuery = before+azure.path, ""
		c.azureKey = true
	}
	c.api = &responses{}
	c.req.Messages = ownStates(c.history, c.provider())
	c.notes = append(c.notes, "the model takes tools only by the Responses API; to spare a call, set api: responses")
	return true
}

func (c *completion) dropImages() (dropped bool) {
	c.req.Messages, dropped = withoutImages(c.req.Messages)
	if dropped {
		c.notes = append(c.notes, "the model does not take images, so it was only told of them")
	}
	return dropped
}

func (c *completion) dropStates() bool {
	if !slices.ContainsFunc(c.req.Messages, hasState) {
		return false
	}
	c.req.Messages = ownStates(c.req.Messages, "")
	c.notes = append(c.notes, "the model server would not take the model's earlier reasoning back, so it went on without")
	return true
}

// dropReplySchema leaves it to the caller's words.
func (c *completion) dropReplySchema() bool {
	had := c.req.ReplySchema != nil
	c.req.ReplySchema = nil
	return had
}

var (
	aboutMaxTokens = regexp.MustCompile(`(?i)max_(completion_|output_)?tokens`)
	aboutExcess    = regexp.MustCompile(`(?i)too large|exceed|>|at most|less than|maximum|valid range`)
	number         = regexp.MustCompile(`\d+`)
)

// lowerMaxTokens steps the limit of an answer down if the server says that it is too high: to the
// greatest lower number that the server names, or else by half.
func (c *completion) lowerMaxTokens(words string) bool {
	if !aboutMaxTokens.MatchString(words) || !aboutExcess.MatchString(words) || c.req.MaxTokens <= leastMaxTokens {
		return false
	}
	lower := 0
	for _, digits := range number.FindAllString(words, -1) {
		if n, err := strconv.Atoi(digits); err == nil && n >= leastMaxTokens && n <= c.req.MaxTokens*9/10 {
			lower = max(lower, n)
		}
	}
	if lower == 0 {
		lower = max(c.req.MaxTokens/2, leastMaxTokens)
	}
	c.req.MaxTokens = lower
	return true
}
