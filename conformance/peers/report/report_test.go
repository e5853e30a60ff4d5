package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, root, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, name))
	check(t, err)
	return string(text)
}

func writeFile(t *testing.T, root, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
}

// example has made-up figures for Cellward and etcd alone.
func example() *Results {
	r := &Results{Format: Format, Machine: "2 cores (<A> & B)", Rounds: 3, Seconds: 2}
	for i, asks := range []float64{3000, 1000, 2000} {
		r.AddRound(Puts, 64, []float64{5000, 4000, 2500}[i], 12*time.Millisecond, 40*time.Millisecond)
		r.AddRound(Asks, 64, asks, 25*time.Millisecond, 90*time.Millisecond)
		r.AddRound(Asks, 1, 250, 3001*time.Microsecond, 9*time.Millisecond)
		r.AddRound(Puts, 1, 900, time.Millisecond, 5*time.Millisecond)
		r.AddFailover(Asks, time.Duration(100*(i+1))*time.Millisecond)
		r.AddRound(Slow(Asks), 64, 700, 80*time.Millisecond, 90*time.Millisecond)
		r.AddFigure(Entries, float64(3+i))
		r.AddFailover(Puts, 400*time.Millisecond)
	}
	r.AddFigure(RateWithMany, 1800)
	r.AddFigure(RateWithFew, 2000)
	r.AddFigure(PeakMiB, 250)
	return r
}

func TestMedian(t *testing.T) {
	for want, s := range map[float64]Series{7: {7}, 3: {900, 1, 3}, 2.5: {4, 1, 3, 2}} {
		if got := s.median(); got != want {
			t.Errorf("the median of %v is %v, want %v", s, got, want)
		}
	}
}

func TestANearMissIsAMiss(t *testing.T) {
	for _, c := range []struct {
		ours, bound, shown float64
		atMost, met        bool
	}{
		{700, 0.7, 0.7, false, true},
		{699.9, 0.7, 0.69, false, false},
		{570, 0.57, 0.57, false, true},
		{3000, 3, 3, true, true},
		{3000.1, 3, 3.01, true, false},
	} {
		goal := target{ours: Series{c.ours}, theirs: Series{1000}, atMost: c.atMost, bound: c.bound}
		if goal.ratio() != c.shown || goal.met() != c.met {
			t.Errorf("%+v: got %v, met %v", c, goal.ratio(), goal.met())
		}
	}
}

func TestFigure(t *testing.T) {
	for value, want := range map[float64]string{
		0.456: "0.46", 0.999: "1.0", 3.14: "3.1", 9.99: "10", 999.6: "1,000", 1234567: "1,234,567",
	} {
		if got := figure(value); got != want {
			t.Errorf("%v is written %q, want %q", value, got, want)
		}
	}
}

func TestTablesJudgeOnlyWhatWasMeasured(t *testing.T) {
	got := strings.Join(strings.Fields(example().Tables()), " ")
	for _, want := range []string{
		"puts, gRPC | at least 0.6 | 0.50 | 0.25–0.80 | **missed** |",
		"agent ask | at most 5 | 4.00 | 3.00–5.00 | met |",
		"p50 to etcd's | at most 2.5 | 3.01 | 3.01–3.01 | **missed** |",
		"Failover time to etcd's | at most 0.77 | 0.50 | 0.25–0.75 | met |",
		"stored to 100,000 | at least 0.84 | 0.90 | 0.90–0.90 | met |",
		"MiB | at most 213 | 250.00 | 250.00–250.00 | **missed** |",
		"| 64 | Cellward echo asks, gRPC | 3 | 2,000 | 1,000–3,000 | 25 | 90 | | 700 | | 64 | etcd puts, " +
			"gRPC | 3 | 4,000 | 2,500–5,000 | 12 | 40 | 0.50 |",
		"| Cellward echo asks, gRPC | 200 | 100–300 |",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	if strings.Contains(got, "Restate") || strings.Contains(got, "REST") {
		t.Errorf("loads that did not run are in %s", got)
	}
}

func TestABusyMachineIsNamed(t *testing.T) {
	r := example()
	for share, want := range map[float64]bool{0.03: false, 0.4: true} {
		r.OtherWork = share
		if strings.Contains(r.Tables(), "busy") != want || strings.Contains(r.chart(), "busy") != want {
			t.Errorf("with other work at %v, want busy to be %v in the tables and the chart", share, want)
		}
	}
}

func TestBarsAreToScale(t *testing.T) {
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	check(t, xml.Unmarshal([]byte(example().chart()), &svg))
	var widths []string
	for _, rect := range svg.Rects[1:] { // after the ground
		widths = append(widths, rect.Width)
	}
	// A panel's fastest round, 900 or 5,000, is 156 wide.
	if got, want := strings.Join(widths, " "), "43.3 156.0 62.4 124.8"; got != want {
		t.Errorf("the bars are %s wide, want %s", got, want)
	}
}

func TestPublishRewritesOnlyTheFigures(t *testing.T) {
	root, r := t.TempDir(), example()
	writeFile(t, root, resultsFile, "")
	unclosed := "above\n" + figuresBegin + "\nstale\n"
	writeFile(t, root, pageFile, unclosed)
	if err := r.Publish(root); err == nil || readFile(t, root, pageFile) != unclosed {
		t.Fatalf("a page with no end to its figures gave %v", err)
	}
	writeFile(t, root, pageFile, unclosed+figuresEnd+"\nbelow\n")
	check(t, Redraw(root)) // the results outlived that error
	page := readFile(t, root, pageFile)
	if !strings.HasPrefix(page, "above\n") || !strings.HasSuffix(page, "\nbelow\n") ||
		strings.Contains(page, "stale") || !strings.Contains(page, r.Tables()) {
		t.Errorf("the page is:\n%s", page)
	}
}

func TestUnusableResultsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 2}`: "format 2",
		`{"format": 1, "rounds": 5, "rates": [{"per_second": [1]}]}`: "5 rounds",
		`{"format": 1`: "unexpected end",
	} {
		root := t.TempDir()
		writeFile(t, root, resultsFile, text)
		if err := Redraw(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestTheDocsShowTheKeptResults(t *testing.T) {
	const root = "../../.."
	r, err := read(filepath.Join(root, resultsFile))
	check(t, err)
	if !strings.Contains(readFile(t, root, pageFile), r.Tables()) || readFile(t, root, chartFile) != r.chart() {
		t.Errorf("%s or %s differs from %s; run conformance/peers/run --redraw", pageFile, chartFile, resultsFile)
	}
}
