package worldcmd

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"strings"

	"github.com/cellward/cellward/cell/world"
)

var palette = []string{
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#777777",
}

// The picture, in pixels.
const (
	plotLeft, plotRight = 70.0, 690.0
	plotTop, plotBottom = 44.0, 400.0
	pictureWidth        = 900
	pictureHeight       = 450
	legendRow           = 20
)

// mostSamples bounds a chart. A longer run is sampled ever more sparsely.
const mostSamples = 4000

// A chart collects variables over a run and draws them.
type chart struct {
	title, axis string
	vars        []variable
	samples     []sample
	latest      sample
	seen, every int
}

type sample struct {
	time   float64
	values []float64 // NaN where a variable had no value
}

func newChart(w *world.World, vars []variable) *chart {
	c := &chart{title: fmt.Sprintf("%s (seed %d)", w.Template().Name(), w.Seed()), axis: "round", vars: vars, every: 1}
	if w.Template().Continuous() {
		c.axis = "time"
	}
	c.sample(w)
	return c
}

// sample notes the variables now. Of several steps at one time, the last counts.
func (c *chart) sample(w *world.World) {
	again := c.seen > 0 && c.latest.time == w.Time()
	if !again {
		c.latest = sample{w.Time(), make([]float64, len(c.vars))}
	}
	for i, v := range c.vars {
		x, ok := v.read(w)
		if !ok {
			x = math.NaN()
		}
		c.latest.values[i] = x
	}
	if again {
		return
	}
	if c.seen%c.every == 0 {
		c.samples = append(c.samples, c.latest)
	}
	c.seen++
	if len(c.samples) == mostSamples {
		for i := range mostSamples / 2 {
			c.samples[i] = c.samples[2*i]
		}
		c.samples, c.every = c.samples[:mostSamples/2], 2*c.every
	}
}

// A scale maps a range of numbers onto an axis that has round ticks.
type scale struct{ low, high, step float64 }

// newScale covers low to high, which it keeps far enough from the largest float
// for their difference to be finite.
func newScale(low, high, finestStep float64) scale {
	const largest, ticks = 1e300, 6
	low, high = max(-largest, min(low, largest)), max(-largest, min(high, largest))
	if size := max(math.Abs(low), math.Abs(high)); high-low <= max(size*1e-9, 1/largest) {
		low, high = low-max(1, size/10), high+max(1, size/10)
	}
	rough := max((high-low)/ticks, finestStep)
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * unit
	for _, multiple := range []float64{5, 2, 1} {
		if multiple*unit >= rough {
			step = multiple * unit
		}
	}
	return scale{math.Floor(low/step) * step, math.Ceil(high/step) * step, step}
}

func (s scale) place(x, from, to float64) float64 {
	return from + (to-from)*max(0, min(1, (x-s.low)/(s.high-s.low)))
}

func (s scale) ticks() []float64 {
	ticks := make([]float64, int(math.Round((s.high-s.low)/s.step))+1)
	for i := range ticks {
		ticks[i] = (math.Round(s.low/s.step) + float64(i)) * s.step
	}
	return ticks
}

func escape(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(s)) // a Builder never fails
	return b.String()
}

func (c *chart) svg() ([]byte, error) {
	samples := c.samples
	if (c.seen-1)%c.every != 0 {
		samples = append(samples[:len(samples):len(samples)], c.latest)
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range samples {
		for _, x := range s.values {
			if !math.IsNaN(x) {
				low, high = min(low, x), max(high, x)
			}
		}
	}
	finest := 0.0
	if c.axis == "round" {
		finest = 1
	}
	xs, ys := newScale(samples[0].time, c.latest.time, finest), newScale(low, high, 0)

	var b bytes.Buffer
	height := max(pictureHeight, int(plotTop)+legendRow*(len(c.vars)+1))
	fmt.Fprintf(&b,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`+"\n", pictureWidth, height)
	fmt.Fprintf(&b, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="white"/>`+"\n", escape(c.title))
	fmt.Fprintf(&b, `<text x="%g" y="26" font-size="16">%s</text>`+"\n", plotLeft, escape(c.title))
	c.drawAxes(&b, xs, ys)
	for i, v := range c.vars {
		colour, move := palette[i%len(palette)], "M"
		fmt.Fprintf(&b, `<path fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" d="`, colour)
		for _, s := range samples {
			if math.IsNaN(s.values[i]) {
				move = "M"
				continue
			}
			fmt.Fprintf(&b, "%s%.1f %.1f",
				move, xs.place(s.time, plotLeft, plotRight), ys.place(s.values[i], plotBottom, plotTop))
			move = "L"
		}
		y := plotTop + float64(legendRow*i)
		fmt.Fprintf(&b, `"/>`+"\n"+`<rect x="%g" y="%g" width="14" height="4" fill="%s"/>`, plotRight+16, y+4, colour)
		fmt.Fprintf(&b, `<text x="%g" y="%g">%s</text>`+"\n", plotRight+36, y+10, escape(v.name))
	}
	b.WriteString("</svg>")
	return b.Bytes(), nil
}

func (c *chart) drawAxes(b *bytes.Buffer, xs, ys scale) {
	const rule = `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" stroke="#ddd"/><text x="%.1f" y="%.1f" text-anchor="%s">%.10g</text>` + "\n"
	for _, tick := range xs.ticks() {
		x := xs.place(tick, plotLeft, plotRight)
		fmt.Fprintf(b, rule, x, plotTop, x, plotBottom, x, plotBottom+18, "middle", tick)
	}
	for _, tick := range ys.ticks() {
		y := ys.place(tick, plotBottom, plotTop)
		fmt.Fprintf(b, rule, plotLeft, y, plotRight, y, plotLeft-8, y+4, "end", tick)
	}
	fmt.Fprintf(b, `<text x="%g" y="%g" text-anchor="middle">%s</text>`+"\n",
		(plotLeft+plotRight)/2, plotBottom+38, c.axis)
}
