package notify

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var webhooks = raftstore.NewTable("webhook", func(*Webhook) raftstore.Key { return "" })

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
func (k Hook) Terms() hold.Terms { return hold.Terms{Class: hold.Consequential, Words: k.Describe()} }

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
	failures.Delete(tx, raftstore.Text(""))
	return cause.Append(tx, "webhook.set", "webhook", record.Subject{"url": k.URL, "url_env": k.URLEnv})
}

func webhookDeed() *hold.Deed[Hook] {
	return &hold.Deed[Hook]{
		Kind: "webhook.set",
		Weigh: func(_ *raftstore.Tx, k Hook) (hold.Terms, error) {
			return k.Terms(), k.check()
		},
		Impact: func(tx *raftstore.Tx, _ Hook) ([]*hold.Touch, error) {
			now := CurrentHook(tx)
			return []*hold.Touch{{
				Kind: "webhook", Name: cmp.Or(now.URL, now.URLEnv, "none"),
				Words: "is replaced; a webhook learns what each hold is for, and who asked",
			}}, nil
		},
		Run: func(tx *raftstore.Tx, on hold.Occasion, k Hook) error {
			if err := k.Set(tx, on.Cause); err != nil {
				return err
			}
			return on.Done(tx, "Done. %s", k.Describe())
		},
	}
}

// holdService is the doors to holds, with those to the webhook.
type holdService struct {
	*hold.Service
	notices *Service
}

// SetWebhook implements cellwardv1.HoldServiceServer.
func (s holdService) SetWebhook(ctx context.Context, req *cellwardv1.SetWebhookRequest) (*cellwardv1.Hold, error) {
	return s.notices.setWebhook.AtDoor(ctx, hold.Given(Hook{strings.TrimSpace(req.Url), strings.TrimSpace(req.UrlEnv)}))
}

// GetWebhook implements cellwardv1.HoldServiceServer.
func (s holdService) GetWebhook(
	ctx context.Context, _ *cellwardv1.GetWebhookRequest,
) (shown *cellwardv1.Webhook, err error) {
	err = s.Holds.Store.View(ctx, func(tx *raftstore.Tx) error {
		w := webhook(tx)
		shown = &cellwardv1.Webhook{
			Url: w.Url, UrlEnv: w.UrlEnv, Error: failureOf(tx, "").GetWhy(), Owed: int32(owed.Get(tx, owedKey(""))),
		}
		return nil
	})
	return shown, err
}
