package hold

import (
	"cmp"
	"errors"
	"time"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/alarm"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

var (
	webhooks  = raftstore.NewTable("webhook", func(*Webhook) raftstore.Key { return "" })
	notices   = raftstore.NewTable("webhook.notice", func(n *Notice) raftstore.Key { return raftstore.Num(n.Hold) })
	noticeDue = alarm.New(notices, "webhook.due", func(n *Notice) (int64, uint64) { return n.DueAt, n.Hold })
	owed      = raftstore.NewCounter("webhook#")
)

// A Hook says where the webhook is: at a URL, at the one in a variable, or nowhere.
type Hook struct {
	URL    string `json:"url,omitempty"`
	URLEnv string `json:"url_env,omitempty"`
}

// webhook returns the cell's webhook, which is empty if it has none.
func webhook(tx *raftstore.Tx) *Webhook {
	w, err := webhooks.Get(tx, "") // any fault but a missing row is kept by the transaction
	if err != nil {
		return &Webhook{}
	}
	return w
}

// CurrentHook returns where the cell's webhook is.
func CurrentHook(tx *raftstore.Tx) Hook {
	w := webhook(tx)
	return Hook{w.Url, w.UrlEnv}
}

// Describe says in words what setting the hook does.
func (k Hook) Describe() string {
	switch {
	case k.URL != "":
		return "Tell " + k.URL + " of each hold that opens."
	case k.URLEnv != "":
		return "Tell the URL in $" + k.URLEnv + " of each hold that opens."
	}
	return "Tell no webhook of holds."
}

// Terms weighs setting the hook.
func (k Hook) Terms() Terms { return Terms{Class: Consequential, Words: k.Describe()} }

func (k Hook) check() error {
	var err error
	switch {
	case k.URL != "" && k.URLEnv != "":
		err = errors.New("give url or url_env, and not both")
	case k.URLEnv != "":
		err = secrets.CheckName(k.URLEnv)
	case k.URL != "":
		err = secrets.CheckURL(k.URL)
	}
	if err != nil {
		return rpc.Invalid("%v", err)
	}
	return nil
}

// Set makes this the cell's webhook.
func (k Hook) Set(tx *raftstore.Tx, cause record.Cause) error {
	if k == (Hook{}) {
		webhooks.Delete(tx, "")
	} else {
		webhooks.Put(tx, &Webhook{Url: k.URL, UrlEnv: k.URLEnv})
	}
	return cause.Append(tx, "webhook.set", "webhook", record.Subject{"url": k.URL, "url_env": k.URLEnv})
}

// announce queues word of a new hold for the webhook, if there is one.
func announce(tx *raftstore.Tx, h *Hold) {
	if webhooks.Has(tx, "") {
		notices.Put(tx, &Notice{Hold: h.Seq, DueAt: tx.Now().UnixNano()})
		owed.Add(tx, "", 1)
	}
}

// retryAfter returns how long to wait after so many failures.
func retryAfter(tries uint32) time.Duration { return min(firstRetry<<min(tries-1, 16), longestRetry) }

func webhookDeed() *Deed[Hook] {
	return &Deed[Hook]{
		Kind: "webhook.set",
		Weigh: func(_ *raftstore.Tx, k Hook) (Terms, error) {
			return k.Terms(), k.check()
		},
		Impact: func(tx *raftstore.Tx, _ Hook) ([]*Touch, error) {
			now := CurrentHook(tx)
			return []*Touch{{
				Kind: "webhook", Name: cmp.Or(now.URL, now.URLEnv, "none"),
				Words: "is replaced; a webhook learns what each hold is for, and who asked",
			}}, nil
		},
		Run: func(tx *raftstore.Tx, on Occasion, k Hook) error {
			if err := k.Set(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "Done. %s", k.Describe())
		},
	}
}
