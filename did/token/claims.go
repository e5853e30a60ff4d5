package token

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cellward/cellward/did"
)

// A Grant is something that a seat may do. None implies another.
type Grant string

// The grants.
const (
	Retrieve Grant = "retrieve"
	Write    Grant = "write"
	Govern   Grant = "govern"
	// Tools is the part of Write that calls one toolset. Only a consent gives it.
	Tools Grant = "tools"
)

// Claims are what one link of a token says.
type Claims struct {
	ID       string // names the link, so that it can be revoked
	Subject  string // who is seated
	Audience Scope  // the level at and below which the token is good
	Grants   []Grant
	Expires  time.Time // kept to the millisecond, rounded down
	Holder   did.DID   // the key that may add a narrower link; optional
}

func (c Claims) check() error {
	switch {
	case c.ID == "":
		return errors.New("it needs an ID")
	case c.Subject == "":
		return errors.New("it needs a subject")
	case c.Expires.Year() < 1970 || c.Expires.Year() > 9999:
		return errors.New("it needs an expiry between the years 1970 and 9999")
	}
	for _, g := range c.Grants {
		if g != Retrieve && g != Write && g != Govern && g != Tools {
			return fmt.Errorf("%.40q is not a grant: use retrieve, write or govern", string(g))
		}
	}
	if c.Holder != "" {
		if _, err := c.Holder.PublicKey(); err != nil {
			return fmt.Errorf("holder: %w", err)
		}
	}
	return c.Audience.check()
}

// narrows checks that c allows nothing that its parent does not.
func (c Claims) narrows(parent Claims) error {
	switch {
	case c.Subject != parent.Subject:
		return fmt.Errorf("the subject must stay %q", parent.Subject)
	case !parent.Audience.Contains(c.Audience):
		return fmt.Errorf("the audience %s is outside %s", c.Audience, parent.Audience)
	case c.Expires.UnixMilli() > parent.Expires.UnixMilli():
		return fmt.Errorf("it would outlast its parent, which expires at %s", parent.Expires.Format(time.RFC3339))
	}
	for _, g := range c.Grants {
		if !slices.Contains(parent.Grants, g) {
			return fmt.Errorf("its parent does not grant %s", g)
		}
	}
	return nil
}

// object returns c as the JSON object that a token carries.
func (c Claims) object() map[string]any {
	grants := make([]string, len(c.Grants))
	for i, g := range c.Grants {
		grants[i] = string(g)
	}
	slices.Sort(grants)
	object := map[string]any{
		"id":  c.ID,
		"sub": c.Subject,
		"aud": string(c.Audience),
		"can": slices.Compact(grants),
		"exp": c.Expires.UnixMilli(),
	}
	if c.Holder != "" {
		object["key"] = string(c.Holder)
	}
	return object
}

// readClaims is the inverse of object. It is lenient about spelling, which
// parse checks by writing the token again.
func readClaims(text []byte) (Claims, error) {
	var o struct {
		ID, Sub string
		Aud     Scope
		Can     []Grant
		Exp     int64
		Key     did.DID
	}
	if err := json.Unmarshal(text, &o); err != nil {
		return Claims{}, err
	}
	return Claims{
		ID: o.ID, Subject: o.Sub, Audience: o.Aud, Grants: o.Can, Expires: time.UnixMilli(o.Exp).UTC(), Holder: o.Key,
	}, nil
}
