package token

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cellward/cellward/did"
)

// cacheSize is how many verified tokens a Verifier remembers.
const cacheSize = 8192

// A Seat is a verified token. Callers share it and must not change it.
type Seat struct {
	Claims // of the last link, which is the narrowest
	Issuer did.DID
	Chain  []string // every link's ID, root first; revoking any ends the seat
}

// Allows reports whether the seat has the grant.
func (s *Seat) Allows(g Grant) bool { return slices.Contains(s.Grants, g) }

// IsLease reports whether the token is an outside body's, which alone is issued with no grant.
func (s *Seat) IsLease() bool { return len(s.Chain) == 1 && len(s.Grants) == 0 }

// A Verifier checks tokens against one cell's keys. It knows nothing of
// revocation. It is safe for concurrent use.
type Verifier struct {
	keys []did.DID

	mu    sync.RWMutex
	seats map[string]*Seat // only tokens that passed, so forgeries evict nothing
}

// NewVerifier returns a Verifier of the tokens that a cell issued, with its present key or with earlier ones.
func NewVerifier(present did.DID, earlier ...did.DID) *Verifier {
	return &Verifier{keys: append([]did.DID{present}, earlier...), seats: map[string]*Seat{}}
}

// Verify returns the seat that tok gives at this time.
func (v *Verifier) Verify(tok string, now time.Time) (*Seat, error) {
	v.mu.RLock()
	seat, cached := v.seats[tok]
	v.mu.RUnlock()
	if !cached {
		var err error
		if seat, err = v.verify(tok); err != nil {
			return nil, fmt.Errorf("verify token: %w", err)
		}
	}
	if !now.Before(seat.Expires) {
		return nil, fmt.Errorf("verify token: it expired at %s", seat.Expires.Format(time.RFC3339))
	}
	if !cached {
		v.remember(tok, seat)
	}
	return seat, nil
}

func (v *Verifier) verify(tok string) (seat *Seat, err error) {
	ch, err := parse(tok)
	if err != nil {
		return nil, err
	}
	for _, key := range v.keys {
		seat, err = ch.verify(key)
		if err == nil {
			break
		}
	}
	return seat, err
}

func (ch chain) verify(signer did.DID) (*Seat, error) {
	seat := &Seat{Claims: ch.last().Claims, Issuer: signer}
	for i, l := range ch.links {
		if signer == "" {
			return nil, fmt.Errorf("link %d: no key may sign it", i+1)
		}
		if err := signer.Verify(linkPurpose, l.statement, l.signature); err != nil {
			return nil, fmt.Errorf("link %d: %w", i+1, err)
		}
		if i == len(ch.links)-1 && l.Holder != "" {
			if err := signer.Verify(closingPurpose, l.statement, ch.closing); err != nil {
				return nil, fmt.Errorf("closing: %w", err)
			}
		}
		seat.Chain = append(seat.Chain, l.ID)
		signer = l.Holder
	}
	return seat, nil
}

func (v *Verifier) remember(tok string, seat *Seat) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.seats) >= cacheSize {
		for victim := range v.seats { // an arbitrary one
			delete(v.seats, victim)
			break
		}
	}
	v.seats[strings.Clone(tok)] = seat // tok may be a slice of a whole request
}
