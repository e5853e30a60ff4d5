// Package signin lets people in by the company's OpenID Connect provider, and keeps asking whether they still belong.
package signin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/provider"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/cell/internal/org/people"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// providers has at most one row, under the empty key.
var providers = raftstore.NewTable("provider", func(*Provider) raftstore.Key { return "" })

// Current returns the provider's entry, or nil if the cell has none.
func Current(tx *raftstore.Tx) (spec *manifest.SignIn) {
	p, _ := providers.Get(tx, "") // any fault but a missing row is kept by the transaction
	_ = json.Unmarshal(p.GetEntry(), &spec)
	return spec
}

// Terms are those of giving the cell an entry, or with nil, none. The provider says who is an approver, so any
// change is grave. It goes over the approvers' heads, since a broken provider leaves none who could mend it.
func Terms(was, spec *manifest.SignIn) hold.Terms {
	terms := hold.Terms{Class: hold.Grave, AboveLevels: true}
	if spec == nil {
		terms.Words = "Take away sign-in with " + was.Issuer + ", and shut out everyone who follows an account there."
		return terms
	}
	terms.Words = Describe(spec)
	switch {
	case was == nil:
	case was.Issuer != spec.Issuer:
		terms.Words += " Everyone who follows an account at " + was.Issuer + " is shut out."
	case was.ClientID != spec.ClientID:
		terms.Words += " The seats and tokens of everyone who follows an account there end."
	}
	return terms
}

// Describe says in words what an entry allows.
func Describe(spec *manifest.SignIn) string {
	words := fmt.Sprintf("Let people sign in with %s, as its client %q", spec.Issuer, spec.ClientID)
	if spec.ClientSecretEnv != "" {
		words += " with $" + spec.ClientSecretEnv
	}
	words += fmt.Sprintf(", named by the claim %q and asked after every %s.", spec.NameClaim, spec.Recheck)
	for _, g := range spec.Groups {
		words += fmt.Sprintf(" Those with %q in %q are %s%s", g.Value, spec.GroupsClaim, principal.GroupPrefix, g.Name)
		if g.Scope != "" {
			words += ", and read and ask at " + g.Scope
		}
		words += "."
	}
	return words
}

// Set stores an entry whose scopes are whole, or with nil takes the provider away. Everyone is asked after at once.
func Set(tx *raftstore.Tx, cause record.Cause, spec *manifest.SignIn) error {
	entry, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	providers.Put(tx, &Provider{Entry: entry, SetAt: tx.Now().UnixNano()})
	return cause.Append(tx, "sign-in.set", "sign-in", record.Subject{"entry": string(entry)})
}

// Groups lists the approvers that the cell's groups make.
func Groups(tx *raftstore.Tx) []string { return GroupsOf(Current(tx)) }

// GroupsOf is Groups for an entry, which may be nil.
func GroupsOf(spec *manifest.SignIn) (approvers []string) {
	if spec == nil {
		return nil
	}
	for _, g := range spec.Groups {
		approvers = append(approvers, principal.GroupPrefix+g.Name)
	}
	return approvers
}

// Needs returns a check of the variable that sign-in needs of a node, if it needs one.
func Needs(tx *raftstore.Tx) []func() error {
	spec := Current(tx)
	if spec == nil || spec.ClientSecretEnv == "" {
		return nil
	}
	return []func() error{func() error {
		_, err := configOf(spec)
		return err
	}}
}

func configOf(spec *manifest.SignIn) (cfg provider.Config, err error) {
	cfg = provider.Config{
		Issuer: spec.Issuer, ClientID: spec.ClientID, Scopes: spec.Scopes,
		NameClaim: spec.NameClaim, GroupsClaim: spec.GroupsClaim, Prompt: spec.Prompt,
	}
	if spec.ClientSecretEnv == "" {
		return cfg, nil
	}
	cfg.ClientSecret, err = secrets.Secret(spec.ClientSecretEnv)
	if err != nil {
		return cfg, fmt.Errorf("sign_in: %w", err)
	}
	return cfg, nil
}

const errNoLevel = provider.Refusal("in no group that has a level")

// vouching returns an account in the cell's terms. A person has one level: that of their first group, widened
// to any later one that contains it. Two floors do not add up to the universe.
func vouching(spec *manifest.SignIn, a provider.Account) (people.Vouching, error) {
	v := people.Vouching{Issuer: spec.Issuer, Subject: a.Subject, Name: strings.TrimSpace(a.Name)}
	for _, g := range spec.Groups {
		if !slices.Contains(a.Groups, g.Value) {
			continue
		}
		v.Groups = append(v.Groups, g.Name)
		if at := token.Scope(g.Scope); at != "" && (v.Scope == "" || at.Contains(v.Scope)) {
			v.Scope = at
		}
	}
	slices.Sort(v.Groups)
	if v.Scope == "" {
		return v, errNoLevel
	}
	return v, nil
}
