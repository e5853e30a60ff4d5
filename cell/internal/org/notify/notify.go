// Package notify tells people of holds, through Slack, Teams, mail and signed webhooks. A notice is queued in
// the transaction that changes its hold, and is sent at least once. Nothing that comes back is read.
package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Most is how many notifiers a cell may have.
const Most = 32

var (
	notifiers = raftstore.NewTable("notifier", func(n *Notifier) raftstore.Key { return raftstore.Text(n.Name) })
	failures  = raftstore.NewTable("notifier.failure", func(f *Failure) raftstore.Key {
		return raftstore.Text(f.Notifier)
	})
)

// A Service sends a cell's notices.
type Service struct {
	*kernel.Env
	pageURL    string
	setWebhook *hold.Deed[Hook]
}

// New returns the service of a node whose page is at a URL.
func New(env *kernel.Env, pageURL string) *Service {
	return &Service{Env: env, pageURL: strings.TrimSuffix(pageURL, "/"), setWebhook: webhookDeed()}
}

// Module returns what notices add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:          "notify",
		Deeds:         []hold.Definition{s.setWebhook},
		HoldListeners: []hold.Listener{queue},
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterHoldServiceServer(r, holdService{&hold.Service{Holds: s.Holds}, s})
		},
		LeaderLoops: kernel.Loops{"notices": s.loopSend},
	}
}

func (n *Notifier) spec() (spec manifest.Notifier) {
	_ = json.Unmarshal(n.Entry, &spec) // Put wrote it
	return spec
}

// All returns the notifiers by name, without the webhook.
func All(tx *raftstore.Tx) (all []manifest.Notifier) {
	for n := range notifiers.Scan(tx, raftstore.Range{}) {
		all = append(all, n.spec())
	}
	return all
}

// Find returns the notifier with a name, which for the webhook is "".
func Find(tx *raftstore.Tx, name string) (spec manifest.Notifier, ok bool) {
	if name == "" {
		hook := CurrentHook(tx)
		return manifest.Notifier{Kind: manifest.SignedPosts, URL: hook.URL, URLEnv: hook.URLEnv}, hook != Hook{}
	}
	n, err := notifiers.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	if err != nil {
		return spec, false
	}
	return n.spec(), true
}

// Put adds a notifier, or replaces the one of its name.
func Put(tx *raftstore.Tx, cause record.Cause, spec manifest.Notifier) error {
	entry, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	notifiers.Put(tx, &Notifier{Name: spec.Name, Entry: entry})
	failures.Delete(tx, raftstore.Text(spec.Name))
	return cause.Append(tx, "notifier.set", "notifiers/"+spec.Name, record.Subject{"entry": string(entry)})
}

// Remove takes a notifier away. What it is owed is dropped as it falls due.
func Remove(tx *raftstore.Tx, cause record.Cause, name string) error {
	notifiers.Delete(tx, raftstore.Text(name))
	failures.Delete(tx, raftstore.Text(name))
	return cause.Append(tx, "notifier.removed", "notifiers/"+name, record.Subject{})
}

// Describe says in words what a notifier is told.
func Describe(spec manifest.Notifier) string {
	words := "Tell " + spec.Kind + " at " + spec.Address().String()
	if spec.Kind == manifest.Mail {
		words = "Tell " + rpc.Series(spec.To, "and") + ", by mail through " + spec.URL
		if spec.PasswordEnv != "" {
			words += " with $" + spec.PasswordEnv
		}
		words += ","
	}
	words += " of holds within " + spec.Scope
	if len(spec.Policies) > 0 {
		words += " that are for policy " + rpc.Series(spec.Policies, "or")
	}
	if len(spec.Events) > 0 {
		words += ", when " + rpc.Series(spec.Events, "or")
	}
	if spec.Arguments {
		return words + ", with their arguments."
	}
	return words + "."
}

// Show returns a notifier as the doors give it.
func Show(tx *raftstore.Tx, spec manifest.Notifier) *cellwardv1.Notifier {
	return &cellwardv1.Notifier{
		Name: spec.Name, Kind: spec.Kind, Words: Describe(spec),
		Owed: int32(owed.Get(tx, owedKey(spec.Name))), Error: failureOf(tx, spec.Name).GetWhy(),
	}
}

// failureOf returns nil unless a notifier's latest attempt failed.
func failureOf(tx *raftstore.Tx, name string) *Failure {
	f, err := failures.Get(tx, raftstore.Text(name)) // any fault but a missing row is kept by the transaction
	if err != nil {
		return nil
	}
	return f
}

// Failing returns those whose latest attempt failed, each as people call it.
func Failing(tx *raftstore.Tx) (names []string) {
	for f := range failures.Scan(tx, raftstore.Range{}) {
		names = append(names, called(f.Notifier))
	}
	return names
}

func called(name string) string {
	if name == "" {
		return "the webhook"
	}
	return "notifier " + name
}

// Needs returns a check for each variable that notices need of a node.
func Needs(tx *raftstore.Tx) (checks []func() error) {
	hook, _ := Find(tx, "")
	for _, spec := range append(All(tx), hook) {
		for _, variable := range slices.DeleteFunc([]string{spec.URLEnv, spec.PasswordEnv}, isEmpty) {
			checks = append(checks, func() error {
				if _, err := secrets.Secret(variable); err != nil {
					return fmt.Errorf("%s: %w", called(spec.Name), err)
				}
				return nil
			})
		}
	}
	return checks
}

func isEmpty(text string) bool { return text == "" }
