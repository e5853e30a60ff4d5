package token

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did"
)

var (
	now          = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	cell, holder = numberedKey(0), numberedKey(1)

	wide = Claims{
		ID: "root", Subject: "ada", Audience: "u:one/f:ops", Grants: []Grant{Retrieve, Write},
		Expires: now.Add(time.Hour), Holder: holder.DID(),
	}
	narrow = Claims{
		ID: "lease", Subject: "ada", Audience: "u:one/f:ops/r:lab", Grants: []Grant{Retrieve},
		Expires: now.Add(time.Minute),
	}
	rootToken  = must(Issue(cell, wide))
	leaseToken = must(Narrow(rootToken, holder, narrow))
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func numberedKey(n byte) *did.Key { return must(did.KeyFromSeed(append(make([]byte, 31), n))) }

func TestFixtures(t *testing.T) {
	var f struct {
		Cell did.DID
		Sign []struct {
			Why, Parent, Token string
			Seed               fixtures.Hex
			Claims             json.RawMessage
		}
		Verify []struct {
			Why, Token string
			Now        int64
			Seat       *json.RawMessage
			Chain      []string
		}
	}
	fixtures.Load(t, "tokens.json", &f)
	for _, c := range f.Sign {
		key, claims := must(did.KeyFromSeed(c.Seed)), must(readClaims(c.Claims))
		got, err := Issue(key, claims)
		if c.Parent != "" {
			got, err = Narrow(c.Parent, key, claims)
		}
		if got != c.Token || (err == nil) != (c.Token != "") {
			t.Errorf("%s: got %q, %v; want %q", c.Why, got, err, c.Token)
		}
	}
	for _, c := range f.Verify {
		var want *Seat
		if c.Seat != nil {
			want = &Seat{Claims: must(readClaims(*c.Seat)), Issuer: f.Cell, Chain: c.Chain}
		}
		if got, err := NewVerifier(f.Cell).Verify(c.Token,
			time.UnixMilli(c.Now)); !reflect.DeepEqual(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %+v, %v; want %+v", c.Why, got, err, want)
		}
	}
}

func TestSeatIsTheLastLinkUntilItExpires(t *testing.T) {
	v := NewVerifier(cell.DID())
	for range 2 { // the second time from the cache
		seat, err := v.Verify(leaseToken, narrow.Expires.Add(-time.Nanosecond))
		if want := (&Seat{narrow, cell.DID(), []string{"root", "lease"}}); err != nil || !reflect.DeepEqual(seat, want) {
			t.Fatalf("got %+v, %v; want %+v", seat, err, want)
		}
		if !seat.Allows(Retrieve) || seat.Allows(Write) {
			t.Errorf("the seat allows %v", seat.Grants)
		}
		if _, err := v.Verify(leaseToken, narrow.Expires); err == nil {
			t.Error("verified at its expiry")
		}
	}
}

func TestIssuingSaysWhatIsWrong(t *testing.T) {
	for want, edit := range map[string]func(*Claims){
		"needs an ID":            func(c *Claims) { c.ID = "" },
		"needs a subject":        func(c *Claims) { c.Subject = "" },
		"needs an expiry":        func(c *Claims) { c.Expires = time.Time{} },
		"is not a scope":         func(c *Claims) { c.Audience = "ops" },
		"is not a grant":         func(c *Claims) { c.Grants = []Grant{"root"} },
		"is not an Ed25519":      func(c *Claims) { c.Holder = "did:web:x" },
		"invalid UTF-8":          func(c *Claims) { c.ID = "\xff" },
		"at most 4096":           func(c *Claims) { c.ID = strings.Repeat("a", 4000) },
		"does not grant govern":  func(c *Claims) { c.Grants = []Grant{Govern} },
		"is outside u:one/f:ops": func(c *Claims) { c.Audience = "u:one" },
	} {
		c := narrow
		edit(&c)
		if _, err := Narrow(rootToken, holder, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Narrow(rootToken, cell, narrow); err == nil {
		t.Error("a key that is not the holder narrowed a token")
	}
}

func TestOneSpelling(t *testing.T) {
	v := NewVerifier(cell.DID())
	for _, good := range []string{rootToken, leaseToken} {
		variants := []string{good + "=", good + "\n", good + ".", " " + good}
		for i := range good {
			variants = append(variants, good[:i], good[:i]+string(good[i]^1)+good[i+1:])
		}
		for c := range byte(128) { // the last character has spare bits
			variants = append(variants, good[:len(good)-1]+string(c))
		}
		for _, tok := range variants {
			if _, err := v.Verify(tok, now); err == nil && tok != good {
				t.Errorf("%q verified", tok)
			}
		}
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(rootToken)
	f.Add(leaseToken)
	v := NewVerifier(cell.DID())
	f.Fuzz(func(t *testing.T, tok string) {
		if _, err := v.Verify(tok, now); (err == nil) != (tok == rootToken || tok == leaseToken) {
			t.Fatalf("%q: %v", tok, err)
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	v := NewVerifier(cell.DID())
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range cacheSize / 2 {
				v.remember(strconv.Itoa(i*4+worker), &Seat{})
				if _, err := v.Verify(rootToken, now); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if len(v.seats) > cacheSize {
		t.Errorf("%d tokens are cached", len(v.seats))
	}
}

func BenchmarkVerifyCached(b *testing.B) {
	v := NewVerifier(cell.DID())
	b.ReportAllocs()
	for b.Loop() {
		must(v.Verify(leaseToken, now))
	}
}
