package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels. Labels stand at the left of one panel for each number of clients.
const (
	margin, labelWidth   = 16, 260
	panelWidth, barWidth = 220, 156
	firstRow, rowHeight  = 76, 28
)

// chart draws the rates as SVG. It has a ground of its own, so it reads on a dark page too.
func (r *Results) chart() string {
	var b strings.Builder
	text := func(x float64, y int, style, words string) {
		fmt.Fprintf(&b, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, style, html.EscapeString(words))
	}
	const plain, bold, faint = `fill="#1f2328"`, `fill="#1f2328" font-weight="600"`, `fill="#59636e" font-size="12"`
	shown := slices.DeleteFunc(slices.Clone(rows), func(row row) bool { return !row.charts })
	bottom := firstRow + rowHeight*len(shown)
	fmt.Fprintf(&b,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="13">`+"\n",
		2*margin+labelWidth+panelWidth*len(r.clients()), bottom+56)
	b.WriteString("<title>Finished operations a second</title>\n" +
		`<rect width="100%" height="100%" rx="6" fill="#fff"/>` + "\n")
	text(margin, 30, bold+` font-size="16"`, "Finished operations a second, with 500-byte payloads")
	for i, row := range shown {
		text(margin, firstRow+i*rowHeight+18, plain, fmt.Sprintf("%s (%s)", row.load, count(row.nodes, "node")))
	}
	for panel, clients := range r.clients() {
		left, most := float64(margin+labelWidth+panel*panelWidth), 0.0
		for _, row := range shown {
			most = slices.Max(append(Series{most}, r.rate(row.load, clients).PerSecond...))
		}
		x := func(perSecond float64) float64 { return left + barWidth*perSecond/most }
		text(left, firstRow-10, bold, count(clients, "client"))
		fmt.Fprintf(&b, "<path d=\"M%.0f %dV%d\" stroke=\"#d1d9e0\"/>\n", left, firstRow, bottom)
		for i, row := range shown {
			rounds, y, colour := r.rate(row.load, clients).PerSecond, firstRow+i*rowHeight, "#b6bfc9"
			if len(rounds) == 0 {
				continue
			}
			if row.ours == "" {
				colour = "#3d8bf2"
			}
			low, high := x(slices.Min(rounds)), x(slices.Max(rounds))
			fmt.Fprintf(&b, "<rect x=\"%.0f\" y=\"%d\" width=\"%.1f\" height=\"18\" fill=%q/>\n",
				left, y+5, x(rounds.median())-left, colour)
			fmt.Fprintf(&b, "<path d=\"M%.1f %dv6m0 -3H%.1fm0 -3v6\" fill=\"none\" stroke=\"#1f2328\"/>\n", low, y+11, high)
			text(high+6, y+18, plain, figure(rounds.median()))
		}
	}
	text(margin, bottom+24, faint,
		fmt.Sprintf("Bars are medians of %s, and lines their range. Each panel has its own scale.", count(r.Rounds, "round")))
	note := "Servers and load share " + r.Machine + "."
	if r.busy() {
		note += " The machine was busy with other work, so the figures are rough."
	}
	text(margin, bottom+42, faint, note)
	return b.String() + "</svg>\n"
}
