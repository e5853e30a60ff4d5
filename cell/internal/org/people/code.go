package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// newAuthenticator returns the URI that gives an app a new secret, and that secret sealed.
func newAuthenticator(cell *identity.Cell, name string) (uri string, sealed []byte, err error) {
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Cellward " + cell.Name, AccountName: name})
	if err != nil {
		return "", nil, fmt.Errorf("make an authenticator: %w", err)
	}
	return key.URL(), cell.Vault.Seal(secretLabel(name), []byte(key.Secret())), nil
}

func (p *Person) takesCode() bool { return p.isActive() && len(p.SealedSecret) > 0 }

func secretLabel(name string) string { return "authenticator of " + name }

func stepOf(t time.Time) int64 { return t.Unix() / int64(codeStep/time.Second) }

// digits returns a code without the space or dash that apps put in it.
func digits(typed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, rpc.Name(typed))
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

// judge says what a code is to a person with a secret. It spends a right one, and charges a wrong one to count.
func (p *Person) judge(secret, code string, count *Guesses, b budget, now time.Time) hold.Verdict {
	step, right := matchingStep(secret, code, now)
	switch {
	case code == "", count.locked(now), right && slices.Contains(p.Spent, step):
		return hold.CodeUnusable
	case right:
		p.Spent = append(slices.DeleteFunc(p.Spent, func(s int64) bool { return s < stepOf(now)-codeSkew }), step)
		count.pass()
		return hold.CodeRight
	}
	count.charge(b, now)
	return hold.CodeWrong
}

// A source is where a code is given, with the count of the wrong ones from there.
type source struct {
	name   string
	count  *Guesses
	budget budget
}

// check judges a code, and stores the person and records what that changed.
func (p *Person) check(tx *raftstore.Tx, cell *identity.Cell, code string, from source) (hold.Verdict, error) {
	secret, err := cell.Vault.Open(secretLabel(p.Name), p.SealedSecret)
	if err != nil {
		return hold.CodeUnusable, err
	}
	verdict := p.judge(string(secret), digits(code), from.count, from.budget, tx.Now())
	if verdict != hold.CodeUnusable {
		persons.Put(tx, p)
	}
	if verdict == hold.CodeWrong {
		subject := record.Subject{"at": from.name, "locks": from.count.locked(tx.Now())}
		err = record.AppendOwn(tx, cell, "person.wrong-code", p.ref(), subject)
	}
	return verdict, err
}

// checkSeatedCode judges a code that is given with a seat. p may be nil.
func checkSeatedCode(tx *raftstore.Tx, cell *identity.Cell, p *Person, code string) (hold.Verdict, error) {
	if !p.takesCode() {
		return hold.CodeUnusable, nil
	}
	p.WhenSeated = cmp.Or(p.WhenSeated, &Guesses{})
	return p.check(tx, cell, code, source{"seat", p.WhenSeated, seatedBudget})
}

// checkLoginCode judges a code that is given for a seat. p may be nil. Whoever has
// no device key of the person's is a stranger.
func checkLoginCode(tx *raftstore.Tx, cell *identity.Cell, p *Person, code, deviceKey string) (hold.Verdict, error) {
	if !p.takesCode() {
		return hold.CodeUnusable, nil
	}
	d := p.device(tx, cell, deviceKey)
	if d == nil {
		return p.checkStrangersCode(tx, cell, code)
	}
	verdict, err := p.check(tx, cell, code, source{"device", d.Guesses, loginBudget})
	if verdict != hold.CodeUnusable && d.Guesses.WholeAt != 0 {
		devices.Put(tx, d)
	}
	return verdict, err
}

func (p *Person) checkStrangersCode(tx *raftstore.Tx, cell *identity.Cell, code string) (hold.Verdict, error) {
	all := strangers(tx)
	if all.Guesses.locked(tx.Now()) {
		return hold.CodeUnusable, nil
	}
	p.AtLogin = cmp.Or(p.AtLogin, &Guesses{})
	verdict, err := p.check(tx, cell, code, source{"login", p.AtLogin, loginBudget})
	if verdict == hold.CodeWrong {
		all.Guesses.charge(strangersBudget, tx.Now())
		devices.Put(tx, all)
	}
	return verdict, err
}
