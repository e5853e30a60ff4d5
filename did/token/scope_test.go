package token

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/fixtures"
)

type scopeFixture struct {
	Accepted, Refused []string
	Contains          []struct {
		Outer, Inner Scope
		Contains     bool
	}
}

func scopeVectors(t testing.TB) (f scopeFixture) {
	fixtures.Load(t, "scopes.json", &f)
	return f
}

func FuzzParseScope(f *testing.F) {
	v := scopeVectors(f)
	for _, s := range slices.Concat(v.Accepted, v.Refused) {
		f.Add(" " + s + "\n")
	}
	grammar := regexp.MustCompile(strings.ReplaceAll(`^u:N(/f:N(/r:N)?)?$`, "N", "[a-z0-9_-]{1,48}"))
	f.Fuzz(func(t *testing.T, s string) {
		scope, err := ParseScope(s)
		trimmed := strings.TrimSpace(s)
		if grammar.MatchString(trimmed) != (err == nil) || err == nil && string(scope) != trimmed {
			t.Fatalf("ParseScope(%q) = %q, %v", s, scope, err)
		}
	})
}

func TestScopes(t *testing.T) {
	v := scopeVectors(t)
	for i, s := range slices.Concat(v.Accepted, v.Refused) {
		if _, err := ParseScope(s); (err == nil) != (i < len(v.Accepted)) {
			t.Errorf("ParseScope(%q): %v", s, err)
		}
	}
	for _, c := range v.Contains {
		if got := c.Outer.Contains(c.Inner); got != c.Contains {
			t.Errorf("%q contains %q = %v", c.Outer, c.Inner, got)
		}
	}
}
