package token

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzParseScope(f *testing.F) {
	for _, s := range []string{
		"u:one", " u:one/f:ops\n", "u:one/f:ops/r:a_b-9", "u:" + strings.Repeat("a", 48),
		"", "u:", "u:One", "u:é", "f:ops", "u:one/", "u:one/r:a", "u:a/f:b/r:c/r:d", "u:" + strings.Repeat("a", 49),
	} {
		f.Add(s)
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

func TestContains(t *testing.T) {
	for _, c := range []struct {
		outer, inner Scope
		want         bool
	}{
		{Universe("one"), "u:one", true},
		{Universe("one"), "u:one/f:ops/r:a", true},
		{"u:one/f:ops", "u:one", false},
		{"u:one/f:ops", "u:one/f:ops2", false},
		{"u:one", "u:one2/f:ops", false},
		{"", "", false},
	} {
		if got := c.outer.Contains(c.inner); got != c.want {
			t.Errorf("%q contains %q = %v", c.outer, c.inner, got)
		}
	}
}
