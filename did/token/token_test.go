package token

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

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

// links returns a token without its closing signature.
func links(tok string) string {
	if strings.Count(tok, ".")%2 == 0 {
		return tok
	}
	return tok[:strings.LastIndex(tok, ".")]
}

// forge adds a link as the manual describes it, heeding no rule.
func forge(tok string, key *did.Key, claims string) string {
	tok = links(tok) + "." + encoding.EncodeToString([]byte(claims))
	return tok + "." + encoding.EncodeToString(key.Sign("token/v1", []byte(`"`+tok+`"`)))
}

// closed adds a closing signature as the manual describes it.
func closed(tok string, key *did.Key) string {
	statement := `"` + tok[:strings.LastIndex(tok, ".")] + `"`
	return tok + "." + encoding.EncodeToString(key.Sign("token-closing/v1", []byte(statement)))
}

const leaseJSON = `{"aud":"u:one/f:ops/r:lab","can":["retrieve"],"exp":1893456060000,"id":"lease","sub":"ada"}`

func TestFormat(t *testing.T) {
	if want := forge(rootToken, holder, leaseJSON); leaseToken != want {
		t.Errorf("got  %s\nwant %s", leaseToken, want)
	}
	if want := closed(links(rootToken), cell); rootToken != want {
		t.Errorf("got  %s\nwant %s", rootToken, want)
	}
	if !regexp.MustCompile(`^cw1(\.[\w-]+){4}$`).MatchString(leaseToken) {
		t.Errorf("%s is not safe in a header", leaseToken)
	}
}

func TestSeatIsTheLastLinkUntilItExpires(t *testing.T) {
	v := NewVerifier(cell.DID())
	for range 2 { // the second time from the cache
		seat, err := v.Verify(leaseToken, narrow.Expires.Add(-time.Nanosecond))
		if want := (&Seat{narrow, []string{"root", "lease"}}); err != nil || !reflect.DeepEqual(seat, want) {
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

func TestBadLinksAreRefused(t *testing.T) {
	edited := func(from, to string) string {
		return forge(rootToken, holder, strings.Replace(leaseJSON, from, to, 1))
	}
	sibling := wide
	sibling.ID = "sibling"
	for name, tok := range map[string]string{
		"wider audience":                    edited("u:one/f:ops/r:lab", "u:one"),
		"another floor":                     edited("f:ops", "f:ops2"),
		"another grant":                     edited("retrieve", "govern"),
		"later expiry":                      edited("1893456060000", "1893459600001"),
		"another subject":                   edited("ada", "lin"),
		"unknown claim":                     edited(`"sub"`, `"nbf":1,"sub"`),
		"duplicate claim":                   edited(`"id"`, `"id":"x","id"`),
		"repeated grant":                    edited(`"retrieve"`, `"retrieve","retrieve"`),
		"spaces":                            edited(`,`, `, `),
		"not the holder":                    forge(rootToken, cell, leaseJSON),
		"no holder":                         forge(leaseToken, holder, leaseJSON),
		"another parent":                    links(must(Issue(cell, sibling))) + strings.TrimPrefix(leaseToken, links(rootToken)),
		"another cell's key":                must(Issue(holder, wide)),
		"cut back":                          links(rootToken),
		"cut back and closed by the holder": closed(links(rootToken), holder),
		"cut back with an empty closing":    links(rootToken) + ".",
		"needless closing":                  closed(leaseToken, holder),
		"no links":                          prefix,
	} {
		if _, err := NewVerifier(cell.DID()).Verify(tok, now); err == nil {
			t.Errorf("%s: verified", name)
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

func TestChainLengthIsCapped(t *testing.T) {
	tok := rootToken
	for range maxLinks - 1 {
		tok = must(Narrow(tok, holder, wide))
	}
	v := NewVerifier(cell.DID())
	if _, err := v.Verify(tok, now); err != nil {
		t.Error(err)
	}
	if _, err := v.Verify(forge(tok, holder, leaseJSON), now); err == nil {
		t.Error("a ninth link verified")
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
