package hold

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/client/web"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/did/canon"
	"github.com/cellward/cellward/raftstore"
)

const webhookPurpose = "webhook/v1"

var webhookClient = web.Client(web.Pooled, webhookTimeout)

// LoopWebhook tells the webhook of each hold that opens, at least once, for as long as the hold
// is open. It runs on the leader.
func (m *Manager) LoopWebhook(ctx context.Context) error {
	for {
		// It looks from the start each time: a notice that was not yet committed at
		// the last look may be due earlier than a retry that was.
		due, err := noticeDue.Await(ctx, m.Store, 0)
		if err != nil {
			return err
		}
		var calls errgroup.Group
		calls.SetLimit(webhookCalls)
		for _, n := range due {
			calls.Go(func() error { return m.sendNotice(ctx, n) })
		}
		if err := calls.Wait(); err != nil {
			return err
		}
	}
}

func (m *Manager) sendNotice(ctx context.Context, n *Notice) error {
	var h *Hold
	var hook Hook
	var body []byte
	err := m.Store.Peek(func(tx *raftstore.Tx) (err error) {
		if h, err = holds.Get(tx, raftstore.Num(n.Hold)); err == nil {
			hook = CurrentHook(tx)
			body, err = m.statement(tx, h)
		}
		return err
	})
	if err != nil {
		return err
	}
	// A hold that closes before its first notice goes is told of all the same.
	wanted := hook != Hook{} && (h.Status == Open || n.Tries == 0)
	failure := ""
	if wanted {
		if err := m.post(ctx, hook, h.Id, body); err != nil {
			failure = err.Error()
		}
	}
	return m.Store.Update(ctx, func(tx *raftstore.Tx) error {
		if w := webhook(tx); wanted && CurrentHook(tx) == hook {
			w.Error = failure
			webhooks.Put(tx, w)
		}
		if failure != "" {
			n.Tries++
			n.DueAt = tx.Now().Add(retryAfter(n.Tries)).UnixNano()
			notices.Put(tx, n)
			return nil
		}
		notices.Delete(tx, raftstore.Num(n.Hold))
		owed.Add(tx, "", -1)
		if !wanted {
			return nil
		}
		return h.record(tx, "announced", m.Asks.Identity.Cell().Chain(), record.Subject{"tries": uint64(n.Tries) + 1})
	})
}

// statement returns the canonical bytes that the webhook is sent.
func (m *Manager) statement(tx *raftstore.Tx, h *Hold) ([]byte, error) {
	cell, shown := m.Asks.Identity.Cell(), m.Show(tx, h)
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	return canon.Marshal(map[string]any{
		"event": "hold.opened", "cell": cell.Name, "did": string(cell.Key.DID()), "sent_at": stamp(tx.Now()),
		"hold": map[string]any{
			"id": h.Id, "ask_id": h.AskId, "class": h.Class, "act": h.Act, "words": h.Words,
			"digest": shown.Digest, "status": h.Status,
			"scope": h.Scope, "asked_by": h.AskedBy, "why": shown.Why, "expires_at": stamp(shown.ExpiresAt.AsTime()),
		},
	})
}

// post never returns the URL in an error, since that may be a secret.
func (m *Manager) post(ctx context.Context, hook Hook, id string, body []byte) (err error) {
	address := hook.URL
	if hook.URLEnv != "" {
		if address, err = secrets.Secret(hook.URLEnv); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's address is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Cellward-Hold", id)
	req.Header.Set("Cellward-Signature",
		base64.StdEncoding.EncodeToString(m.Asks.Identity.Cell().Key.Sign(webhookPurpose, body)))
	resp, err := webhookClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the webhook did not answer: %w", failed.Err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered with status %d", resp.StatusCode)
	}
	return nil
}
