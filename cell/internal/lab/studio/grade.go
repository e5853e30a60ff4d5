package studio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/agent/run"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// This file is the grader's rule. It reads no store and no clock.

var plainQuotes = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`)

// fold returns text as it is compared: without regard to case, spacing, the curl of quotes or Unicode's forms.
func fold(text string) string {
	return cases.Fold().String(plainQuotes.Replace(strings.Join(strings.Fields(norm.NFKC.String(text)), " ")))
}

// checkCase says how an answer falls short of a case, leaving out its rubric.
func checkCase(k manifest.Case, reply string, attempts []run.Attempt) (faults []string) {
	reply = fold(reply)
	for _, words := range k.Contains {
		if !strings.Contains(reply, fold(words)) {
			faults = append(faults, "the reply lacks "+rpc.Quote(words))
		}
	}
	for _, words := range k.Lacks {
		if strings.Contains(reply, fold(words)) {
			faults = append(faults, "the reply has "+rpc.Quote(words))
		}
	}
	for _, tool := range k.Calls {
		if !slices.ContainsFunc(attempts, func(a run.Attempt) bool {
			return !a.Failed && manifest.Matches([]string{tool}, a.Tool)
		}) {
			faults = append(faults, "it did not call "+tool)
		}
	}
	for _, tool := range k.NeverCalls {
		if slices.ContainsFunc(attempts, func(a run.Attempt) bool { return manifest.Matches([]string{tool}, a.Tool) }) {
			faults = append(faults, "it called "+tool)
		}
	}
	return faults
}

func pick(all []*Trial, arm string, inWorld bool) []*Trial {
	return slices.DeleteFunc(slices.Clone(all), func(t *Trial) bool { return t.Arm != arm || t.InWorld != inWorld })
}

// grade gives the grader's verdict on a template's trials. was is nil if no other version stood.
func grade(spec manifest.Member, was *manifest.Member, all []*Trial) *Verdict {
	var f finding
	if len(all) == 0 {
		f.add(missing, "It has no golden case and no world, so there was nothing to grade.")
	}
	gradeCases(&f, spec, pick(all, candidateArm, false), pick(all, standingArm, false))
	for i, w := range spec.Worlds {
		others := func(t *Trial) bool { return int(t.Item) != i }
		gradeWorld(&f, w, slices.DeleteFunc(pick(all, candidateArm, true), others),
			slices.DeleteFunc(pick(all, standingArm, true), others))
	}
	if was == nil {
		return f.by(body.Grader)
	}
	// A candidate brings its own tests, so it must not pass by losing the hard ones.
	if gone := dropped(was.Cases, spec.Cases, func(k manifest.Case) string { return k.Name }); len(gone) > 0 {
		f.add(concern, "It drops or changes the standing version's case %s.", series(gone))
	}
	if gone := dropped(was.Worlds, spec.Worlds, func(w manifest.World) string { return w.File }); len(gone) > 0 {
		f.add(concern, "It drops or changes the standing version's world %s.", series(gone))
	}
	return f.by(body.Grader)
}

// dropped names the entries that are no longer there as they were.
func dropped[E any](was, now []E, name func(E) string) (names []string) {
	for _, old := range was {
		if !slices.ContainsFunc(now, func(e E) bool { return len(manifest.Differing(old, e)) == 0 }) {
			names = append(names, rpc.Quote(name(old)))
		}
	}
	return names
}

func gradeCases(f *finding, spec manifest.Member, candidate, standing []*Trial) {
	if len(candidate) == 0 {
		return
	}
	passes := func(all []*Trial) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(t *Trial) bool { return t.Outcome != pass }))
	}
	beside := ""
	if len(standing) > 0 {
		beside = fmt.Sprintf(", and the standing version %d", passes(standing))
	}
	f.add(pass, "It passes %d of %s%s.", passes(candidate), rpc.Count(len(candidate), "golden case"), beside)
	short := make(map[string][]string)
	for _, t := range candidate {
		short[t.Outcome] = append(short[t.Outcome], rpc.Quote(spec.Cases[t.Item].Name)+" ("+t.Why+")")
	}
	if len(short[fail]) > 0 {
		f.add(fail, "It fails %s.", series(short[fail]))
	}
	if len(short[ungraded]) > 0 {
		f.add(missing, "There is no grade for %s.", series(short[ungraded]))
	}
}

// gradeWorld compares the arms seed by seed. standing is empty, or has the same seeds in the same order.
func gradeWorld(f *finding, w manifest.World, candidate, standing []*Trial) {
	if len(candidate) == 0 {
		return
	}
	var own, other float64
	var worse, unplayed []string
	var differences []float64
	var seeds int
	var passed uint32
	for i, t := range candidate {
		pair := []*Trial{t}
		if len(standing) > 0 {
			pair = append(pair, standing[i])
		}
		if j := slices.IndexFunc(pair, func(t *Trial) bool { return t.Outcome != scored }); j >= 0 {
			unplayed = append(unplayed, fmt.Sprintf("seed %d (for the %s, %s)", t.Seed, pair[j].Arm, pair[j].Why))
			continue
		}
		beside := pair[len(pair)-1]
		seeds, own, other, passed = seeds+1, own+t.Score, other+beside.Score, passed+t.Passed
		differences = append(differences, difference(t.Score, beside.Score))
		if isWorse(w, differences[seeds-1]) {
			worse = append(worse,
				fmt.Sprintf("seed %d (%s against %s, world %s)", t.Seed, number(t.Score), number(beside.Score), t.AskId))
		}
	}
	where, measure := "In "+rpc.Quote(w.File), "its share of wins"
	if w.Score != "" {
		measure = "its mean " + w.Score
	}
	measure = fmt.Sprintf("%s over %s is %s", measure, rpc.Count(seeds, "seed"), number(own/float64(max(seeds, 1))))
	switch {
	case seeds == 0:
	case len(standing) == 0:
		f.add(pass, "%s %s, with no standing version to compare.", where, measure)
	default:
		gap := pairedInterval(differences)
		verdict, words := compare(w, gap)
		f.add(verdict, "%s it %s the standing version: %s, against %s. %s",
			where, words, measure, number(other/float64(seeds)), gap)
		if gap.tied() && len(worse) == seeds { // too few seeds must not wave a worse player through
			f.add(concern, "It did worse with every seed, so more seeds may show that it plays worse.")
		}
	}
	if len(worse) > 0 {
		f.add(pass, "It did worse with %s; `cellward world export ID` gives each to replay.", series(worse))
	}
	if passed > 0 {
		f.add(concern, "%s it lost %s to a late or invalid answer.", where, rpc.Count(int(passed), "turn"))
	}
	if len(unplayed) > 0 {
		f.add(missing, "%s there is no score for %s.", where, series(unplayed))
	}
}

// compare gives the verdict on a gap between the arms. One within its interval is a tie.
func compare(w manifest.World, gap interval) (verdict, words string) {
	switch {
	case gap.tied():
		return pass, "ties with"
	case isWorse(w, gap.mean):
		return fail, "plays worse than"
	}
	return pass, "plays better than"
}

// difference subtracts two scores. Below one part in a billion it is 0, since sums differ by
// that much with the order of their terms.
func difference(own, other float64) float64 {
	if math.Abs(own-other) <= 1e-9*max(math.Abs(own), math.Abs(other)) {
		return 0
	}
	return own - other
}

func isWorse(w manifest.World, difference float64) bool {
	return w.Lowest && difference > 0 || !w.Lowest && difference < 0
}
