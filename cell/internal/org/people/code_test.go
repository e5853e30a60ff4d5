package people

import (
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/cellward/cellward/cell/internal/kernel/hold"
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
	wrong  = "wrong!" // at any time
)

func atLogin() source    { return source{"login", &Guesses{}, loginBudget} }
func whenSeated() source { return source{"seat", &Guesses{}, seatedBudget} }

func (g *guesser) right() string { code, _ := totp.GenerateCode(secret, g.now); return code }

func (g *guesser) try(code string, from source) hold.Verdict {
	return g.judge(secret, code, from.count, from.budget, g.now)
}

func (g *guesser) give(times int, code string, from source, want hold.Verdict) {
	g.Helper()
	for range times {
		if got := g.try(code, from); got != want {
			g.Fatalf("%q at %s, at %v: verdict %d, want %d", code, from.name, g.now, got, want)
		}
	}
}

func TestACodeIsSpentEverywhereForAsLongAsItWouldWork(t *testing.T) {
	g := &guesser{T: t, now: time.Unix(3000, 0)}
	login, seat := atLogin(), whenSeated()
	early := g.right()
	g.now = g.now.Add(-codeStep)
	g.give(1, early, login, hold.CodeRight)
	for range 3 {
		g.give(20, early, seat, hold.CodeUnusable) // a repeat is no guess, and locks nothing
		if code := g.right(); code != early {
			g.give(1, code, seat, hold.CodeRight)
		}
		g.give(1, early, login, hold.CodeUnusable)
		g.now = g.now.Add(codeStep)
	}
	g.give(1, early, login, hold.CodeWrong)
}

func TestAFirstLockEndsAfterFifteenMinutes(t *testing.T) {
	for guesses, from := range map[int]source{5: atLogin(), 10: whenSeated()} {
		g := &guesser{T: t, now: time.Unix(3000, 0)}
		g.give(guesses-1, wrong, from, hold.CodeWrong)
		g.give(1, g.right(), from, hold.CodeRight) // and the row starts again
		g.give(guesses, wrong, from, hold.CodeWrong)
		g.now = g.now.Add(15*time.Minute - time.Second)
		g.give(50, wrong, from, hold.CodeUnusable) // these do not lengthen it
		g.give(1, g.right(), from, hold.CodeUnusable)
		g.now = g.now.Add(time.Second)
		g.give(1, g.right(), from, hold.CodeRight)
	}
}

// guessesInAYear counts those of someone who guesses whenever a guess is judged. The person
// gives a right code at the same place before each, if they are at hand.
func guessesInAYear(t *testing.T, from source, personAtHand bool) (guesses int) {
	g := &guesser{T: t, now: time.Unix(3000, 0)}
	for end := g.now.AddDate(0, 0, 366); g.now.Before(end); g.now = g.now.Add(codeStep) {
		if from.count.locked(g.now) {
			g.give(1, wrong, from, hold.CodeUnusable)
			g.now = time.Unix(0, from.count.LockedUntil)
		}
		if personAtHand {
			g.give(1, g.right(), from, hold.CodeRight)
		}
		g.give(1, wrong, from, hold.CodeWrong)
		guesses++
	}
	return guesses
}

func TestAYearOfGuessingHasUnderOneChanceInAThousand(t *testing.T) {
	const perGuess = (2*codeSkew + 1) / 1e6
	for _, personAtHand := range []bool{false, true} {
		stranger := guessesInAYear(t, atLogin(), personAtHand)
		// A stolen seat can also guess as a stranger, and with the device key that a seat can get.
		thief := guessesInAYear(t, whenSeated(), personAtHand) + 2*stranger
		t.Logf("a stranger has %d guesses, and a stolen seat %d", stranger, thief)
		atEveryName := guessesInAYear(t, source{"login", &Guesses{}, strangersBudget}, personAtHand)
		if chance := float64(atEveryName) * perGuess; chance >= 0.001 {
			t.Errorf("strangers have %d guesses in all, and a chance of %v", atEveryName, chance)
		}
		t.Logf("strangers have %d guesses in all", atEveryName)
		if stranger < 10 || float64(stranger)*perGuess > 0.00031 || float64(thief)*perGuess >= 0.001 {
			t.Errorf("the chances are %v and %v", float64(stranger)*perGuess, float64(thief)*perGuess)
		}
	}
}
