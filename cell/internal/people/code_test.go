package people

import (
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/cellward/cellward/cell/internal/hold"
	"github.com/cellward/cellward/conformance/fixtures"
)

func TestCodesAreThoseOfRFC6238(t *testing.T) {
	var fixture struct {
		Secret string `json:"secret_base32"`
		Codes  []struct {
			Time, Step int64
			Code       string
		}
	}
	fixtures.Load(t, "totp.json", &fixture)
	for _, c := range fixture.Codes {
		for off := max(-2, -c.Step); off <= 2; off++ {
			step, ok := matchingStep(fixture.Secret, c.Code, time.Unix(c.Time+30*off, 0))
			if ok != (off*off <= 1) || ok && step != c.Step {
				t.Errorf("%s, %d steps from %d: step %d, %t", c.Code, off, c.Time, step, ok)
			}
		}
	}
}

// A guesser gives codes to one person, on a clock of its own.
type guesser struct {
	*testing.T
	Person
	now time.Time
}

const (
	secret = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	wrong  = "000000"
)

func (g *guesser) right() string { code, _ := totp.GenerateCode(secret, g.now); return code }

func (g *guesser) give(times int, code, where string, want hold.Verdict) {
	g.Helper()
	for range times {
		if got, _ := g.judge(secret, code, where, g.now); got != want {
			g.Fatalf("%q at %s, at %v: verdict %d, want %d", code, where, g.now, got, want)
		}
	}
}

func TestACodeIsSpentEverywhereForAsLongAsItWouldWork(t *testing.T) {
	g := &guesser{T: t, now: time.Unix(3000, 0)}
	early := g.right()
	g.now = g.now.Add(-codeStep)
	g.give(1, early, atLogin, hold.CodeRight)
	for range 3 {
		g.give(20, early, whenSeated, hold.CodeUnusable) // a repeat is no guess, and locks nothing
		if code := g.right(); code != early {
			g.give(1, code, whenSeated, hold.CodeRight)
		}
		g.give(1, early, atLogin, hold.CodeUnusable)
		g.now = g.now.Add(codeStep)
	}
	g.give(1, early, atLogin, hold.CodeWrong)
}

func TestALockEndsAfterFifteenMinutes(t *testing.T) {
	for where, guesses := range map[string]int{atLogin: 5, whenSeated: 10} {
		g := &guesser{T: t, now: time.Unix(3000, 0)}
		g.give(guesses-1, wrong, where, hold.CodeWrong)
		g.give(1, g.right(), where, hold.CodeRight) // and the count starts again
		g.give(guesses, wrong, where, hold.CodeWrong)
		g.now = g.now.Add(15*time.Minute - time.Second)
		g.give(50, wrong, where, hold.CodeUnusable) // these do not lengthen it
		g.give(1, g.right(), where, hold.CodeUnusable)
		g.now = g.now.Add(time.Second)
		g.give(1, g.right(), where, hold.CodeRight)
	}
}
