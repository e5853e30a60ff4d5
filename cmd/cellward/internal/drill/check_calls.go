package drill

import "slices"

// checkCalls holds what reached the model and the tool against what people said,
// and takes the calls' asks out of the index.
func (v *Verdict) checkCalls(calls []Call, l *index) {
	for _, c := range calls {
		fs := judgeRuns(c)
		if c.Error != "" {
			fs.add(stuck, "its person gave up: %s", c.Error)
		} else {
			fs = slices.Concat(fs, judgeHolds(c), judgeAnswers(c))
		}
		switch {
		case c.Undone && len(l.asks["clerk, "+c.Words]) > 0:
			fs.add(wrong, "it was made after the backup, and the restored cell has it")
		case !c.Undone && c.AskID != "" && len(fs) == 0:
			// The ask is held to the rules of any other, with the last answer for its echo.
			if l.take("clerk, "+c.Words, &Ask{ID: c.AskID, Words: c.Kept[len(c.Kept)-1]}, &fs) == nil {
				fs.add(lost, "the cell acknowledged its ask as %s and does not have it", c.AskID)
			}
		}
		delete(l.asks, "clerk, "+c.Words)
		delete(l.facts, c.AskID)
		for _, hold := range c.Holds {
			v.Holds += one(hold.Status == open)
			v.Unknown += one(hold.Status == unknown)
		}
		v.Calls += one(len(c.Holds) > 0)
		v.Holds += len(c.RetryIDs)
		v.Confirmed += c.Yeses
		v.report(c.Words+", "+c.String(), fs)
	}
}

// withoutHoldsOf returns a cell's contents without the holds of some calls.
func withoutHoldsOf(calls []Call, h Contents) Contents {
	theirs := make(map[string]bool)
	for _, c := range calls {
		for _, hold := range c.Holds {
			theirs[hold.ID] = true
		}
		for _, id := range c.RetryIDs {
			theirs[id] = true
		}
	}
	h.Holds = slices.DeleteFunc(slices.Clone(h.Holds), func(hold ListedHold) bool { return theirs[hold.ID] })
	h.Record = slices.DeleteFunc(slices.Clone(h.Record), func(f Fact) bool { return f.ID != "" && theirs[f.ID] })
	return h
}

func judgeRuns(c Call) (fs findings) {
	for i, run := range c.Runs {
		switch {
		case run.Yeses == 0:
			fs.add(unbidden, "the tool ran, and nobody had said Yes")
		case run.Yeses <= i:
			fs.add(doubled, "the tool ran %d times on %d Yes", i+1, run.Yeses)
		case slices.ContainsFunc(c.Holds, func(h ListedHold) bool { return h.Digest != run.Digest }):
			fs.add(wrong, "the tool was given bytes that hash to %s, which is not the hold's digest", run.Digest)
		}
	}
	return fs
}

// judgeHolds wants a call to have held once, to have been unknown only where it may be, and to have run if it was
// meant to.
func judgeHolds(c Call) (fs findings) {
	want, met := []string{open}, []string{}
	switch c.Point {
	case toolBegun, toolReturned, atBackup:
		want = append(want, slices.Repeat([]string{unknown}, one(!c.Elsewhere))...)
	case "": // a fault may have met the attempt that each Yes began
		want = append(want, slices.Repeat([]string{unknown}, min(c.Yeses, max(len(c.Holds)-1, 0)))...)
	}
	for _, h := range c.Holds {
		met = append(met, h.Status)
	}
	switch neverCalled := c.Point == toolBegun && !c.Pause && !c.Elsewhere; {
	case !slices.Equal(met, want):
		fs.add(wrong, "its hold waited on a person as %q, and should have as %q", met, want)
	case neverCalled && len(c.Runs) > 0 && c.Runs[0].Yeses == 1:
		fs.add(doubled, "the tool ran on a Yes that a dead leader had spent")
	case c.LastWord == sayCancel, c.LastWord == sayNotRun:
	case !c.ranOnLastYes():
		fs.add(lost, "the tool did not run after its last Yes")
	}
	return fs
}

func judgeAnswers(c Call) (fs findings) {
	if len(c.Kept) != len(c.Answers) {
		fs.add(lost, "the cell kept the answers %q, and should have one before the call and one after", c.Kept)
		return fs
	}
	for round, given := range c.Answers {
		if i := slices.Index(given, c.Kept[round]); i < 0 {
			fs.add(wrong, "the cell kept %q, which the model did not say", c.Kept[round])
		} else if i < len(given)-1 && c.Point != "" { // elsewhere a deposed leader's request may come late
			fs.add(doubled, "the model was asked again for what the cell had kept as %q", c.Kept[round])
		}
	}
	switch again := len(c.Answers[0]) > c.AnswersAtFault; {
	case c.Point == "":
	case again && c.Point != mindAnswered:
		fs.add(doubled, "the model's first answer was committed before the fault, and it was asked again")
	case !again && c.Point == mindAnswered:
		fs.add(wrong, "the fault did not bite: an answer that was never committed was not asked for again")
	}
	return fs
}
