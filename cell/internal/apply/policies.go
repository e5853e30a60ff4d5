package apply

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/level"
	"github.com/cellward/cellward/cell/internal/org/notify"
	"github.com/cellward/cellward/raftstore"
)

// drops reports whether the order takes away an entry that its manifest does not list.
func (o order) drops(ref string) bool { return o.Prune || o.Remove == ref }

// standingScope returns the whole of a scope, whose level must be open or be opened by the manifest.
func (d *diff) standingScope(ref, text string) (string, error) {
	scope, err := d.scope(text)
	if err == nil && scope != d.cell.Scope && d.planned[scope] == nil && !level.Exists(d.tx, scope) {
		err = rpc.Invalid("%s names %s, which is not open; mend its scope, or list that under levels", ref, level.Name(scope))
	}
	return string(scope), err
}

func (d *diff) policies() (err error) {
	listed := make(map[string]bool)
	for _, spec := range d.Manifest.Policies {
		listed[spec.Name] = true
		spec.Scope, err = d.standingScope("policy "+spec.Name, spec.Scope)
		if err != nil {
			return err
		}
		if err := d.policy(spec); err != nil {
			return err
		}
	}
	for _, p := range policy.All(d.tx) {
		switch ref := "policies/" + p.Name; {
		case listed[p.Name]:
		case d.drops(ref):
			d.add(ref, policy.RemovingTerms(p.Spec()), func(tx *raftstore.Tx, cause record.Cause) error {
				return policy.Remove(tx, cause, p.Name)
			})
		default:
			d.policiesAfter = append(d.policiesAfter, p)
		}
	}
	if len(d.policiesAfter) > policy.Most {
		return rpc.Conflict("a cell has at most %d policies", policy.Most)
	}
	return nil
}

func (d *diff) policy(spec manifest.Policy) error {
	was := policy.Find(d.tx, spec.Name)
	terms := policy.SettingTerms(was, spec)
	switch {
	case was != nil && spec.Class == hold.Routine && d.changedSince(was):
		terms = policy.RenewingTerms(spec)
	case was != nil && reflect.DeepEqual(was.Spec(), spec):
		d.policiesAfter = append(d.policiesAfter, was)
		return nil
	}
	d.policiesAfter = append(d.policiesAfter, policy.Declare(d.tx, spec))
	d.add("policies/"+spec.Name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
		return policy.Put(tx, cause, spec)
	})
	return hold.CheckUpgraded(d.tx, "a policy")
}

// changedSince reports whether a tool of a policy's has become another since that was set, or is about to.
func (d *diff) changedSince(p *policy.Policy) bool {
	spec := p.Spec()
	for _, entry := range d.Manifest.Servers {
		s, err := shelf.FindServer(d.tx, entry.Name) // any fault but a missing row is kept by the transaction
		if err == nil && policy.Names(spec, entry.Name) && !shelf.SameWay(s.Spec(), entry) {
			return true
		}
	}
	return shelf.ChangedSince(d.tx, spec.Tools, p.SetAt) != ""
}

func (d *diff) notifiers() (err error) {
	count := len(d.Manifest.Notifiers)
	for _, spec := range d.Manifest.Notifiers {
		spec.Scope, err = d.standingScope("notifier "+spec.Name, spec.Scope)
		if err != nil {
			return err
		}
		if err := d.notifier(spec); err != nil {
			return err
		}
	}
	for _, spec := range notify.All(d.tx) {
		listed := slices.ContainsFunc(d.Manifest.Notifiers, func(n manifest.Notifier) bool { return n.Name == spec.Name })
		switch ref := "notifiers/" + spec.Name; {
		case listed:
		case d.drops(ref):
			d.add(ref, consequential("Take away notifier "+spec.Name+"."), func(tx *raftstore.Tx, cause record.Cause) error {
				return notify.Remove(tx, cause, spec.Name)
			})
		default:
			count++
		}
	}
	if count > notify.Most {
		return rpc.Conflict("a cell has at most %d notifiers", notify.Most)
	}
	return nil
}

func (d *diff) notifier(spec manifest.Notifier) error {
	if was, _ := notify.Find(d.tx, spec.Name); reflect.DeepEqual(was, spec) {
		return nil
	}
	diversion := shelf.Diversion(d.tx, spec.Address(), cmp.Or(spec.PasswordEnv, spec.URLEnv))
	terms := consequential("Set notifier " + spec.Name + ". " + notify.Describe(spec)).GraveSince(diversion)
	d.add("notifiers/"+spec.Name, terms, func(tx *raftstore.Tx, cause record.Cause) error {
		return notify.Put(tx, cause, spec)
	})
	return hold.CheckUpgraded(d.tx, "a notifier")
}

func (d *diff) webhook() error {
	var hook notify.Hook
	if given := d.Manifest.Webhook; given != nil {
		hook = notify.Hook{URL: given.URL, URLEnv: given.URLEnv}
	}
	if hook != notify.CurrentHook(d.tx) && (hook != notify.Hook{} || d.Prune) {
		d.add("webhook", hook.Terms(), hook.Set)
	}
	return nil
}
