// Package notice delivers a short message to people: in Slack, in Teams or by mail. Nothing in a
// message's text is ever taken for markup, and no error has the URL in it, which may be a secret.
package notice

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/web"
)

const (
	timeout = 10 * time.Second
	// lineRunes keeps a line, even if all of it is escaped, within the 3,000 characters of a Slack block.
	lineRunes = 500
)

// A Message is a few lines of plain text, and a link to where one can act on them.
type Message struct {
	ID    string // the same each time that it is sent
	Title string
	Lines []string
	Link  string
}

func (m Message) clipped() (lines []string) {
	for _, line := range append([]string{m.Title}, m.Lines...) {
		if runes := []rune(line); len(runes) > lineRunes {
			line = string(runes[:lineRunes]) + "… (cut)"
		}
		lines = append(lines, line)
	}
	return lines
}

const linkWords = "Open the hold"

type object = map[string]any

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// ToSlack posts to an incoming webhook.
func ToSlack(ctx context.Context, address string, m Message) error {
	var blocks []object
	for _, line := range m.clipped() {
		text := object{"type": "plain_text", "text": slackEscaper.Replace(line), "emoji": false}
		blocks = append(blocks, object{"type": "section", "text": text})
	}
	link := object{"type": "mrkdwn", "text": "<" + slackEscaper.Replace(m.Link) + "|" + linkWords + ">", "verbatim": true}
	blocks = append(blocks, object{"type": "section", "text": link})
	return postObject(ctx, address, object{
		"text": slackEscaper.Replace(m.clipped()[0]), "mrkdwn": false, "unfurl_links": false, "blocks": blocks,
	})
}

// ToTeams posts an Adaptive Card to a workflow's webhook. A TextBlock would read its text as Markdown.
func ToTeams(ctx context.Context, address string, m Message) error {
	var body []object
	for i, line := range m.clipped() {
		run := object{"type": "TextRun", "text": line}
		if i == 0 {
			run["weight"] = "Bolder"
		}
		body = append(body, object{"type": "RichTextBlock", "inlines": []object{run}})
	}
	card := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
		"body": body, "actions": []object{{"type": "Action.OpenUrl", "title": linkWords, "url": m.Link}},
	}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}
	return postObject(ctx, address, object{"type": "message", "attachments": []object{attachment}})
}

func postObject(ctx context.Context, address string, o object) error {
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return Post(ctx, address, body, nil)
}

// A Refusal is an answer that is not a 2xx.
type Refusal struct {
	Status     int
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return fmt.Sprintf("it answered with status %d", r.Status) }

var client = web.Client(web.Pooled, timeout)

// Post sends JSON, with some more headers.
func Post(ctx context.Context, address string, body []byte, headers map[string]string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("it did not answer: %w", failed.Err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 1<<10) // so that the connection can be used again
	if resp.StatusCode/100 != 2 {
		return &Refusal{resp.StatusCode, web.RetryAfter(resp.Header, time.Now())}
	}
	return nil
}
