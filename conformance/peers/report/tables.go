package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// busyShare is how much other work marks a run. The kernel's own threads take a few percent.
const busyShare = 0.1

// Tables returns the results as Markdown that also reads well in a terminal.
func (r *Results) Tables() string {
	parts := []string{r.conditions(), r.targetTable(), r.rateTable(), r.failoverTable()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (r *Results) busy() bool { return r.OtherWork >= busyShare }

func (r *Results) conditions() string {
	work := fmt.Sprintf("Other work took %.0f%% of the cores.", 100*r.OtherWork)
	if r.busy() {
		work = "**The machine was busy, so these figures are rough.** " + work
	}
	return fmt.Sprintf("Medians of %s of %g s, on %s, on %s shared by the servers and the load.\nVersions: %s.\n%s\n",
		count(r.Rounds, "round"), r.Seconds, r.Date, r.Machine, strings.Join(r.Versions, ", "), work)
}

func (r *Results) targetTable() string {
	cells := [][]string{{"Measure (rates are at 64 clients)", "Target", "Measured", "Range of the rounds", "Verdict"}}
	for _, t := range r.targets() {
		side, verdict, rounds := "at least", "**missed**", t.ours.over(t.theirs)
		if t.atMost {
			side = "at most"
		}
		if t.met() {
			verdict = "met"
		}
		cells = append(cells, []string{
			t.words, fmt.Sprintf("%s %g", side, t.bound), fmt.Sprintf("%.2f", t.ratio()),
			fmt.Sprintf("%.2f–%.2f", t.round(slices.Min(rounds)), t.round(slices.Max(rounds))), verdict,
		})
	}
	return table(cells)
}

func (r *Results) rateTable() string {
	cells := [][]string{{
		"Clients", "Load", "Nodes", "A second", "Range", "p50, ms", "p99, ms", "Cellward's to it", "A second, 1 ms syncs",
	}}
	for _, clients := range r.clients() {
		for _, row := range rows {
			rate, ratio := r.rate(row.load, clients), ""
			if len(rate.PerSecond) == 0 {
				continue
			}
			if ours := r.rate(row.ours, clients).PerSecond; len(ours) > 0 {
				ratio = figure(ours.median() / rate.PerSecond.median())
			}
			slow := ""
			if rounds := r.rate(Slow(row.load), clients).PerSecond; len(rounds) > 0 {
				slow = figure(rounds.median())
			}
			cells = append(cells, []string{
				strconv.Itoa(clients), row.load, strconv.Itoa(row.nodes), figure(rate.PerSecond.median()), span(rate.PerSecond),
				figure(rate.P50.median()), figure(rate.P99.median()), ratio, slow,
			})
		}
	}
	return table(cells)
}

func (r *Results) failoverTable() string {
	cells := [][]string{{"SIGKILL of the leader to the next of", "Median, ms", "Range"}}
	for _, row := range rows {
		if took := r.Failovers[row.load]; len(took) > 0 {
			cells = append(cells, []string{row.load, figure(took.median()), span(took)})
		}
	}
	return table(cells)
}

// table lays out a header and its rows, or nothing if there are no rows.
func table(cells [][]string) string {
	if len(cells) < 2 {
		return ""
	}
	widths, rule := make([]int, len(cells[0])), make([]string, len(cells[0]))
	for column := range widths {
		for _, line := range cells {
			widths[column] = max(widths[column], utf8.RuneCountInString(line[column]))
		}
		rule[column] = strings.Repeat("-", widths[column])
	}
	var b strings.Builder
	for _, line := range slices.Insert(cells, 1, rule) {
		for column, text := range line {
			fmt.Fprintf(&b, "| %-*s ", widths[column], text)
		}
		b.WriteString("|\n")
	}
	return b.String()
}

func span(s Series) string { return figure(slices.Min(s)) + "–" + figure(slices.Max(s)) }

// figure writes a number with no more places than a reader can use.
func figure(value float64) string {
	switch {
	case value < 0.995:
		return fmt.Sprintf("%.2f", value)
	case value < 9.95:
		return fmt.Sprintf("%.1f", value)
	}
	digits := fmt.Sprintf("%.0f", value)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
