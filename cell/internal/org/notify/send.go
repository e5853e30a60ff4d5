package notify

import (
	"context"
	"encoding/base64"
	"errors"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell/internal/client/notice"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

const (
	webhookPurpose = "webhook/v1"

	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
	// staleAfter is how long word of a decision is worth trying to send.
	staleAfter = 24 * time.Hour
	// longestTurn is how long one notifier may keep the others waiting, but for its last attempt.
	longestTurn = 2 * time.Second
	whyBytes    = 300
)

// loopSend gives each notifier its notices, one at a time and in order. It runs on the leader.
func (s *Service) loopSend(ctx context.Context) error {
	for {
		// It looks from the start each time: a notice that was not yet committed at
		// the last look may be due earlier than a retry that was.
		due, err := noticeDue.Await(ctx, s.Store, 0)
		if err != nil {
			return err
		}
		byNotifier := make(map[string][]*Notice)
		for _, n := range due {
			byNotifier[n.Notifier] = append(byNotifier[n.Notifier], n)
		}
		var turns errgroup.Group
		for _, theirs := range byNotifier {
			turns.Go(func() error { return s.takeTurn(ctx, theirs) })
		}
		if err := turns.Wait(); err != nil {
			return err
		}
	}
}

func (s *Service) takeTurn(ctx context.Context, due []*Notice) error {
	began := time.Now()
	for i, n := range due {
		d, err := s.prepare(n)
		if err != nil {
			return err
		}
		if d.notBefore != 0 || time.Since(began) > longestTurn {
			return s.putOff(ctx, due[i:], d.notBefore)
		}
		var failure error
		if d.wanted {
			failure = s.deliver(ctx, d)
		}
		if err := s.Store.Update(ctx, func(tx *raftstore.Tx) error { return s.settle(tx, d, failure) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) putOff(ctx context.Context, rest []*Notice, until int64) error {
	return s.Store.Update(ctx, func(tx *raftstore.Tx) error {
		for _, n := range rest {
			n.putOff(tx, max(until, tx.Now().UnixNano()))
		}
		return nil
	})
}

// A delivery is one attempt at a notice.
type delivery struct {
	*Notice
	to        manifest.Notifier
	about     *hold.Hold
	news      news
	wanted    bool
	notBefore int64 // if its notifier is being left alone
}

func (s *Service) prepare(n *Notice) (d delivery, err error) {
	d.Notice = n
	err = s.Store.Peek(func(tx *raftstore.Tx) error {
		d.about, err = hold.Get(tx, n.Hold)
		if errors.Is(err, raftstore.ErrNotFound) { // it has been pruned
			return nil
		} else if err != nil {
			return err
		}
		d.to, d.wanted = Find(tx, n.Notifier)
		d.wanted = d.wanted && n.isNews(d.about, tx.Now())
		if at := failureOf(tx, n.Notifier).GetRetryAt(); at > tx.Now().UnixNano() {
			d.notBefore = at
		}
		d.news = s.newsOf(tx, d.about, n.event(), d.to.Arguments)
		return nil
	})
	return d, err
}

// isNews reports whether a notice is still worth sending. A hold that closes before its first goes is told of all
// the same.
func (n *Notice) isNews(h *hold.Hold, now time.Time) bool {
	switch n.event() {
	case hold.Open:
		return h.Status == hold.Open || n.Tries == 0 && now.Sub(time.Unix(0, h.DecidedAt)) < staleAfter
	case expiring:
		return h.Status == hold.Open
	case hold.Unknown:
		return h.Status == hold.Unknown
	}
	return now.Sub(time.Unix(0, h.DecidedAt)) < staleAfter
}

func (s *Service) deliver(ctx context.Context, d delivery) error {
	address, _, err := d.to.Address().Resolve()
	if err != nil {
		return err
	}
	switch d.to.Kind {
	case manifest.Slack:
		return notice.ToSlack(ctx, address, d.news.message())
	case manifest.Teams:
		return notice.ToTeams(ctx, address, d.news.message())
	case manifest.Mail:
		mailer := notice.Mailer{URL: address, Username: d.to.Username, From: d.to.From, To: d.to.To}
		if d.to.PasswordEnv != "" {
			mailer.Password, err = secrets.Secret(d.to.PasswordEnv)
			if err != nil {
				return err
			}
		}
		return mailer.Send(ctx, d.news.message())
	}
	body, err := d.news.statement()
	if err != nil {
		return err
	}
	signature := base64.StdEncoding.EncodeToString(s.Cell().Key.Sign(webhookPurpose, body))
	return notice.Post(ctx, address, body, map[string]string{"Cellward-Hold": d.about.Id, "Cellward-Signature": signature})
}

// settle stores how an attempt went. One that failed waits at least as long as the rest of its notifier's
// notices, and goes after them, so that a notice which can never be sent keeps no other back.
func (s *Service) settle(tx *raftstore.Tx, d delivery, failure error) error {
	now, _ := Find(tx, d.Notifier)
	switch {
	case !d.wanted:
		d.remove(tx)
		return nil
	case failure == nil:
		d.remove(tx)
		if failureOf(tx, d.Notifier) != nil {
			failures.Delete(tx, raftstore.Text(d.Notifier))
		}
		subject := record.Subject{
			"act": d.about.Act, "digest": d.about.Digest(), "tries": uint64(d.Tries) + 1,
			"notifier": d.Notifier, "event": d.news.event,
		}
		cause := record.Cause{Scope: d.about.Scope, Chain: s.Cell().Chain(), Marker: d.about.Marker}
		return cause.Append(tx, "hold.announced", d.about.Ref(), subject)
	case !reflect.DeepEqual(now, d.to): // it was changed meanwhile, and so is tried again at once
		return nil
	}
	f := &Failure{
		Notifier: d.Notifier, Why: rpc.Brief(failure.Error(), whyBytes), InARow: failureOf(tx, d.Notifier).GetInARow() + 1,
	}
	wait := retryAfter(f.InARow)
	if refusal, ok := errors.AsType[*notice.Refusal](failure); ok {
		wait = max(wait, min(refusal.RetryAfter, longestRetry))
	}
	f.RetryAt = tx.Now().Add(wait).UnixNano()
	failures.Put(tx, f)
	d.Tries++
	d.putOff(tx, max(f.RetryAt, tx.Now().Add(retryAfter(d.Tries)).UnixNano())+1)
	return nil
}

// retryAfter returns how long to wait after so many failures.
func retryAfter(tries uint32) time.Duration { return min(firstRetry<<min(tries-1, 16), longestRetry) }
