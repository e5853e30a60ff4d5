package did

import (
	"slices"

	"github.com/golang-jwt/jwt/v5"
)

// recentSuccessions is how many go with a message. Whoever has missed more must be told the new key.
const recentSuccessions = 8

// A Lineage shows how a cell came by its key. It has a succession for each earlier key, oldest first: a JWS by
// that key, whose successor claim is the next.
type Lineage []string

type succession struct {
	jwt.RegisteredClaims
	Successor DID  `json:"successor"`
	Stolen    bool `json:"stolen"`
}

// Succeed returns the lineage of next, to which k gives way. A key that was stolen still says so, but its word
// is then worth nothing, since the thief can name a successor too.
func (l Lineage) Succeed(k *Key, next DID, stolen bool) (Lineage, error) {
	signed, err := k.SignJWT(map[string]any{"successor": next, "stolen": stolen})
	return append(slices.Clone(l), signed), err
}

// Recent returns as much of l as goes with a message.
func (l Lineage) Recent() Lineage { return l[max(0, len(l)-recentSuccessions):] }

// Keys returns the present key, and then each that l shows to have come before it.
func (l Lineage) Keys(present DID) []DID { return l.walk(present, true) }

// Trusted returns the Keys that were not stolen, nor came before one that was.
// Whoever trusts any may trust the present.
func (l Lineage) Trusted(present DID) []DID { return l.walk(present, false) }

// Leads reports whether someone who trusts the key pinned may trust the present one.
func (l Lineage) Leads(pinned, present DID) bool {
	return pinned == present || slices.Contains(l.Trusted(present), pinned)
}

func (l Lineage) walk(present DID, pastTheft bool) []DID {
	keys := []DID{present}
	for _, signed := range slices.Backward(l) {
		var s succession
		issuer := func(*jwt.Token) (any, error) { return DID(s.Issuer).PublicKey() }
		_, err := jwt.ParseWithClaims(signed, &s, issuer, jwt.WithValidMethods([]string{"EdDSA"}))
		if err != nil || s.Successor != keys[len(keys)-1] || s.Stolen && !pastTheft {
			break
		}
		keys = append(keys, DID(s.Issuer))
	}
	return keys
}
