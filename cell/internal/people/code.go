package people

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/cell/internal/self"
	"github.com/cellward/cellward/raftstore"
)

// newAuthenticator returns the URI that gives an app a new secret, and that secret sealed.
func newAuthenticator(cell *self.Cell, name string) (uri string, sealed []byte, err error) {
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Cellward " + cell.Name, AccountName: name})
	if err != nil {
		return "", nil, fmt.Errorf("make an authenticator: %w", err)
	}
	return key.URL(), cell.Vault.Seal(secretLabel(name), []byte(key.Secret())), nil
}

func secretLabel(name string) string { return "authenticator of " + name }

func stepOf(t time.Time) int64 { return t.Unix() / int64(codeStep/time.Second) }

// digits returns a code without the space or dash that apps put in it.
func digits(typed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, door.Name(typed))
}

// matchingStep returns the time step near now whose RFC 6238 code this is.
func matchingStep(secret, code string, now time.Time) (step int64, ok bool) {
	for step = stepOf(now) - codeSkew; step <= stepOf(now)+codeSkew; step++ {
		if hotp.Validate(code, uint64(step), secret) {
			return step, true
		}
	}
	return 0, false
}

func (g *Guesses) locked(now time.Time) bool { return now.UnixNano() < g.GetLockedUntil() }

// Where a code is given.
const (
	atLogin    = "login"
	whenSeated = "seat"
)

// judge says what a code is to a person with a secret, and spends or counts it.
func (p *Person) judge(secret, code, where string, now time.Time) (verdict hold.Verdict, locks bool) {
	count, most := &p.AtLogin, uint32(loginGuesses)
	if where == whenSeated {
		count, most = &p.WhenSeated, seatedGuesses
	}
	step, right := matchingStep(secret, code, now)
	switch {
	case code == "", (*count).locked(now), right && slices.Contains(p.Spent, step):
		return hold.CodeUnusable, false
	case right:
		p.Spent = append(slices.DeleteFunc(p.Spent, func(s int64) bool { return s < stepOf(now)-codeSkew }), step)
		*count = nil
		return hold.CodeRight, false
	case (*count).GetWrong()+1 < most:
		*count = &Guesses{Wrong: (*count).GetWrong() + 1}
		return hold.CodeWrong, false
	}
	*count = &Guesses{LockedUntil: now.Add(lockTime).UnixNano()}
	return hold.CodeWrong, true
}

// checkCode judges a code, and stores and records what that changed. p may be nil.
func checkCode(tx *raftstore.Tx, cell *self.Cell, p *Person, code, where string) (hold.Verdict, error) {
	if p.GetStatus() != enrolled {
		return hold.CodeUnusable, nil
	}
	secret, err := cell.Vault.Open(secretLabel(p.Name), p.SealedSecret)
	if err != nil {
		return hold.CodeUnusable, err
	}
	verdict, locks := p.judge(string(secret), digits(code), where, tx.Now())
	if verdict != hold.CodeUnusable {
		persons.Put(tx, p)
	}
	if verdict == hold.CodeWrong {
		err = record.Upkeep(tx, cell, "person.wrong-code", p.ref(), record.Subject{"at": where, "locks": locks})
	}
	return verdict, err
}
