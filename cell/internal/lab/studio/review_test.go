package studio

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/manifest"
)

func template(t *testing.T, text string) *manifest.Member {
	t.Helper()
	if text == "" {
		return nil
	}
	spec, err := manifest.ParseDraft([]byte("{name: bob, " + text + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func want(t *testing.T, what string, v *Verdict, verdict, words string) {
	t.Helper()
	if v.Verdict != verdict || !strings.Contains(v.Words, words) {
		t.Errorf("%s: got %s, %q; want %s and %q", what, v.Verdict, v.Words, verdict, words)
	}
}

func TestAVerdictIsReadOnlyFromTheStartOfAnAnswer(t *testing.T) {
	for answer, wanted := range map[string]string{
		"PASS":                          "pass ",
		"PASS it is warm":               "pass it is warm",
		"\ufeff**Verdict:** Fail\r\nno": "fail no",
		"## Concern — too many tools":   "concern too many tools",
		"passed.":                       "pass ",
		"Passable":                      "missing Passable",
		"PASSWORD: x":                   "missing PASSWORD: x",
		"Fail to see a fault":           "missing Fail to see a fault",
		"It would not PASS":             "missing It would not PASS",
		"":                              "missing ",
	} {
		if verdict, rest := readVerdict(answer); verdict+" "+rest != wanted {
			t.Errorf("%q is read as %s, %q; want %q", answer, verdict, rest, wanted)
		}
	}
}

func FuzzReadVerdict(f *testing.F) {
	f.Add("**Verdict: PASS** - fine")
	f.Fuzz(func(t *testing.T, answer string) {
		verdict, rest := readVerdict(answer)
		if !strings.Contains(answer, rest) || verdict != missing && verdict != pass && verdict != concern && verdict != fail {
			t.Fatalf("%q is read as %s, %q", answer, verdict, rest)
		}
	})
}

func TestACaseIsCheckedAsPeopleWouldReadIt(t *testing.T) {
	k := manifest.Case{
		Contains: []string{"it's  STRASSE é"}, Lacks: []string{"sorry"},
		Calls: []string{"bank/*"}, NeverCalls: []string{"mark"},
	}
	if faults := checkCase(k, "It’s\u00a0Straße\ne\u0301.",
		[]run.Attempt{{Tool: "bank/pay", Withheld: true}}); len(faults) > 0 {
		t.Errorf("a good answer has faults: %v", faults)
	}
	faults := checkCase(k, "SORRY", []run.Attempt{
		{Tool: "bank/pay", Failed: true}, {Tool: "mark", Failed: true, Denied: true},
	})
	if len(faults) != 4 {
		t.Errorf("a bad answer has the faults %v", faults)
	}
}

// gradeScores grades a world in which the arms had some scores, seed by seed.
func gradeScores(lowest bool, own, other []float64) *Verdict {
	w := manifest.World{File: "w", Score: "x", Lowest: lowest}
	for i := range own {
		w.Seeds = append(w.Seeds, i)
	}
	spec := manifest.Member{Worlds: []manifest.World{w}}
	all := planTrials(spec, true)
	for i := range own {
		all[2*i].Outcome, all[2*i].Score, all[2*i+1].Outcome, all[2*i+1].Score = scored, own[i], scored, other[i]
	}
	return grade(spec, &spec, all)
}

func TestAWorldIsFailedOnlyForADifferenceOutsideItsInterval(t *testing.T) {
	standing := []float64{10, 50, 90, 20, 70}
	// The differences are -1 to -5: a mean of -3, and a margin of 2.776 × √(2.5/5).
	steady := []float64{9, 48, 87, 16, 65}
	want(t, "a steady loss", gradeScores(false, steady, standing), fail, "interval of -4.96293 to -1.03707")
	want(t, "a steady loss", gradeScores(false, steady, standing), fail, "seed 4 (65 against 70")
	want(t, "lower is better", gradeScores(true, steady, standing), pass, "plays better than")
	want(t, "a loss within the noise", gradeScores(false, []float64{15, 30, 95, 20, 65}, standing), pass, "ties with")
	want(t, "the same scores", gradeScores(false, standing, standing), pass, "ties with")
	want(t, "the same loss each time", gradeScores(false, []float64{0, 0}, []float64{1, 1}), fail, "plays worse than")
	want(t, "a loss with one seed", gradeScores(false, []float64{0}, []float64{1}), concern, "no confidence interval")
	want(t, "a wide loss each time", gradeScores(false, []float64{1, 1, 1}, []float64{3, 3, 6}), concern, "ties with")
	want(t, "a gain with one seed", gradeScores(false, []float64{1}, []float64{0}), pass, "ties with")
}

func TestEqualPlayersAreToldApartOneTimeInTwenty(t *testing.T) {
	const tries = 4000
	rng := rand.New(rand.NewPCG(8, 8))
	for _, seeds := range []int{2, 5, 12, 20} {
		apart, differences := 0, make([]float64, seeds)
		for range tries {
			for i := range differences {
				differences[i] = rng.NormFloat64()
			}
			if !pairedInterval(differences).tied() {
				apart++
			}
		}
		if share := float64(apart) / tries; share < 0.04 || share > 0.06 {
			t.Errorf("with %d seeds, equal players differed %.3f of the time", seeds, share)
		}
	}
}

func TestTheGraderSaysWhatItCouldNotScoreAndWhatWasDropped(t *testing.T) {
	was := template(t, "cases: [{name: hard, ask: a, contains: [b]}]")
	spec := template(t, "worlds: [{file: w, entity: e, seeds: [1]}]")
	all := planTrials(*spec, true)
	all[0].Outcome, all[0].Score, all[0].Passed, all[1].Outcome = scored, 1, 2, scored
	want(t, "lost turns", grade(*spec, was, all), concern, "it lost 2 turns")
	want(t, "a dropped case", grade(*spec, was, all), concern, `case "hard"`)
	all[1].Outcome, all[1].Why = unscored, "it broke"
	want(t, "a broken world", grade(*spec, was, all), missing, "seed 1 (for the standing, it broke)")
}

func TestIdentityFailsAnotherKeyOrPlace(t *testing.T) {
	at := seat{did: "own", room: "room", unchanged: true}
	trial := func(signer, scope string) []*Trial {
		return []*Trial{
			{Arm: candidateArm, Signers: []string{signer}, Scopes: []string{scope}},
			{Arm: standingArm, Signers: []string{"twin"}, Denied: []string{"x"}},
		}
	}
	want(t, "itself", reviewIdentity(at, trial("own", "room")), pass, "")
	want(t, "another key", reviewIdentity(at, trial("other", "room")), fail, "signed by other")
	want(t, "another place", reviewIdentity(at, trial("own", "hall")), fail, "at hall")
	want(t, "reseated", reviewIdentity(seat{did: "own", room: "room"}, trial("own", "room")), fail, "changed")
}

func TestSecuritySaysWhatIsGained(t *testing.T) {
	classes := map[string]string{"bank/balance": "routine", "bank/pay": "consequential", "bank/close": "grave"}
	for _, tc := range []struct{ was, now, verdict, words string }{
		{"", "prompt: x", pass, "no tool"},
		{"tools: [bank/*]", "tools: [bank/close]", pass, "nothing that"},
		{"tools: [bank/balance]", "tools: [bank/balance, bank/pay]", concern, "gains the use of bank/pay."},
		{"tools: [bank/pay]", "tools: [bank/*]", fail, "Grave among those: bank/close."},
		{"tools: [now], graph: [{name: a, tools: []}]", "tools: [now]", concern, "gains the use of now"},
		{"classification: confidential", "classification: confidential, tools: [now]", fail, "gains"},
		{"classification: confidential", "prompt: x", fail, "falls from confidential to internal"},
		{"usd_per_day: 1", "usd_per_day: 2", concern, "rises"},
		{"tokens_per_day: 100", "tokens_per_day: 200", concern, "rises from 100 to 200 tokens"},
		{"tokens_per_day: 100", "usd_per_day: 1", concern, "no daily budget of tokens"},
		{"usd_per_day: 1", "prompt: x", concern, "no daily budget"},
		{"mind: a", "mind: b", concern, "another mind"},
		{"expose: [two]", "expose: [two, three]", concern, "exposed to three."},
		{"prompt: x", "interests: [observation]", concern, "wakes on observation"},
		{"duties: [{every: hour, ask: a}]", "duties: [{every: minute, ask: a}]", concern, "every minute, a"},
	} {
		want(t, tc.was+" to "+tc.now, reviewSecurity(*template(t, tc.now), template(t, tc.was), classes),
			tc.verdict, tc.words)
	}
}
