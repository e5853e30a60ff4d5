// Package token issues and verifies seats and leases. A token is a chain of
// signed links: the cell's key signs the first, and the holder that a link
// names may add one more that allows no more than it does. A narrowed token
// cannot be cut back to its parent.
package token

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
)

const (
	prefix    = "cw1"
	maxLinks  = 8
	maxLength = 4096 // fits the header limits of common proxies

	linkPurpose    = "token/v1"
	closingPurpose = "token-closing/v1"
)

var (
	encoding     = base64.RawURLEncoding
	errMalformed = errors.New("this is not a token")
)

// Issue returns a token of one link, signed by the cell's key.
func Issue(cell *did.Key, c Claims) (string, error) {
	tok, err := chain{text: prefix}.sign(cell, c)
	if err != nil {
		return "", fmt.Errorf("issue token: %w", err)
	}
	return tok, nil
}

// Narrow returns tok with one more link, signed by the holder that its last
// link names. The claims are given in full: they keep the subject, and stay
// within the audience, grants and expiry. Narrow does not verify tok.
func Narrow(tok string, holder *did.Key, c Claims) (string, error) {
	parent, err := parse(tok)
	if err != nil {
		return "", fmt.Errorf("narrow token: %w", err)
	}
	if parent.last().Holder != holder.DID() {
		return "", fmt.Errorf("narrow token: it does not name %s as its holder", holder.DID())
	}
	if tok, err = parent.sign(holder, c); err != nil {
		return "", fmt.Errorf("narrow token: %w", err)
	}
	return tok, nil
}

// A chain is a well-formed token in which every link narrows the one before.
// Its signatures have not been checked.
type chain struct {
	text  string // of the links
	links []link
	// closing is a second signature by the last link's signer, which follows the
	// links if that one names a holder. Narrow leaves it out, so the parent's
	// links, though they lead its child, are not a token.
	closing []byte
}

type link struct {
	Claims
	statement []byte // what signature covers
	signature []byte
}

func (ch chain) last() link { return ch.links[len(ch.links)-1] }

func (ch chain) sign(key *did.Key, c Claims) (string, error) {
	ch, err := ch.extend(c, func(statement []byte) []byte { return key.Sign(linkPurpose, statement) })
	if err != nil {
		return "", err
	}
	ch.closing = key.Sign(closingPurpose, ch.last().statement)
	tok := ch.token()
	if len(tok) > maxLength {
		return "", fmt.Errorf("a token has at most %d characters", maxLength)
	}
	return tok, nil
}

func (ch chain) token() string {
	if ch.last().Holder == "" {
		return ch.text
	}
	return ch.text + "." + encoding.EncodeToString(ch.closing)
}

// extend adds a link. Issuing and parsing both go through it, so they agree on
// the rules and on the spelling.
func (ch chain) extend(c Claims, sign func(statement []byte) []byte) (chain, error) {
	if len(ch.links) == maxLinks {
		return chain{}, fmt.Errorf("a token has at most %d links", maxLinks)
	}
	if err := c.check(); err != nil {
		return chain{}, err
	}
	if len(ch.links) > 0 {
		if err := c.narrows(ch.last().Claims); err != nil {
			return chain{}, err
		}
	}
	claims, err := canon.Marshal(c.object())
	if err != nil {
		return chain{}, err
	}
	text := ch.text + "." + encoding.EncodeToString(claims)
	// Signing all the text so far binds the link to its parent.
	statement := []byte(`"` + text + `"`)
	signature := sign(statement)
	text += "." + encoding.EncodeToString(signature)
	return chain{text: text, links: append(ch.links, link{c, statement, signature})}, nil
}

func parse(tok string) (chain, error) {
	if len(tok) > maxLength {
		return chain{}, errMalformed
	}
	parts := strings.Split(tok, ".")
	if len(parts) < 3 || parts[0] != prefix {
		return chain{}, errMalformed
	}
	ch, rest := chain{text: prefix}, parts[1:]
	for ; len(rest) >= 2; rest = rest[2:] {
		text, textErr := encoding.DecodeString(rest[0])
		signature, signatureErr := encoding.DecodeString(rest[1])
		c, err := readClaims(text)
		if textErr != nil || signatureErr != nil || err != nil {
			return chain{}, errMalformed
		}
		if ch, err = ch.extend(c, func([]byte) []byte { return signature }); err != nil {
			return chain{}, err
		}
	}
	if len(rest) == 1 {
		ch.closing, _ = encoding.DecodeString(rest[0]) // what does not decode is spelt differently below
	}
	if ch.token() != tok {
		return chain{}, errMalformed
	}
	return ch, nil
}
