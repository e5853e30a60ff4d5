package did

import (
	"slices"
	"testing"
)

func TestALineageIsFollowedBackToAnyTheft(t *testing.T) {
	keys := []*Key{NewKey(), NewKey(), NewKey(), NewKey()}
	var l Lineage
	for i, stolen := range []bool{false, true, false} {
		l = must(l.Succeed(keys[i], keys[i+1].DID(), stolen))
	}
	present := keys[3].DID()
	if got := l.Keys(present); !slices.Equal(got, []DID{present, keys[2].DID(), keys[1].DID(), keys[0].DID()}) {
		t.Errorf("its keys are %v", got)
	}
	for i, want := range []bool{false, false, true, true} {
		if got := l.Leads(keys[i].DID(), present); got != want {
			t.Errorf("key %d leads to the present one: %v", i, got)
		}
	}
}

func TestNobodyClaimsAnothersLineage(t *testing.T) {
	old, next, thief := NewKey(), NewKey(), NewKey()
	honest := must(Lineage{}.Succeed(old, next.DID(), false))
	for name, l := range map[string]Lineage{
		"another's":          honest,
		"extended by itself": must(honest.Succeed(thief, thief.DID(), false)),
		"in the old name":    {must(thief.SignJWT(map[string]any{"iss": old.DID(), "successor": thief.DID()}))},
		"a receipt":          {must(old.SignJWT(map[string]any{"tool": "bank/pay"}))},
		"nonsense":           {"", "a.b.c"},
	} {
		if l.Leads(old.DID(), thief.DID()) {
			t.Errorf("a lineage that is %s was followed", name)
		}
	}
}

func TestADataKeyOutlivesARotation(t *testing.T) {
	old, next := NewSecret(), NewSecret()
	first := NewDataKey()
	sent := must(WrapFor(next.Recipient(), first))
	if _, err := old.UnwrapSent(sent); err == nil {
		t.Error("another secret opened what was sent")
	}
	second := must(next.Unwrap(next.Wrap(must(next.UnwrapSent(sent)).Renew())))
	if plain, err := second.Open("x", first.Seal("x", []byte("earlier"))); string(plain) != "earlier" {
		t.Errorf("the new key opened %q, %v", plain, err)
	}
	if _, err := first.Open("x", second.Seal("x", []byte("later"))); err == nil {
		t.Error("the old key opened what the new one sealed")
	}
}
