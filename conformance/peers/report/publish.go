package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Where the results stand, from the root of the repository.
const (
	resultsFile = "conformance/peers/results.json"
	chartFile   = "docs/peers.svg"
	pageFile    = "docs/performance.md"
)

// The page's figures lie between these lines. The rest of it is left as it is.
const (
	figuresBegin = "<!-- From here, conformance/peers/run --write rewrites the page. -->"
	figuresEnd   = "<!-- To here. -->"
)

// Publish keeps the results under root, and then redraws the docs from them.
func (r *Results) Publish(root string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(root, resultsFile), append(text, '\n'), 0o644); err != nil {
		return err
	}
	return Redraw(root)
}

// Redraw rewrites the chart and the page's figures from the results kept under root.
func Redraw(root string) error {
	r, err := read(filepath.Join(root, resultsFile))
	if err != nil {
		return err
	}
	page, err := os.ReadFile(filepath.Join(root, pageFile))
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), figuresBegin)
	_, after, found := strings.Cut(rest, figuresEnd)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s; add them, and run with --redraw", pageFile, figuresBegin, figuresEnd)
	}
	figures := "\n\n![Finished operations a second for each system](peers.svg)\n\n" + r.Tables() + "\n"
	return errors.Join(
		os.WriteFile(filepath.Join(root, chartFile), []byte(r.chart()), 0o644),
		os.WriteFile(filepath.Join(root, pageFile), []byte(before+figuresBegin+figures+figuresEnd+after), 0o644),
	)
}

func read(file string) (*Results, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var r Results
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	if r.Format != Format {
		return nil, fmt.Errorf("%s is at format %d, and this program reads %d", file, r.Format, Format)
	}
	for _, rate := range r.Rates {
		if rate == nil || len(rate.PerSecond) != r.Rounds || len(rate.P50) != r.Rounds || len(rate.P99) != r.Rounds {
			return nil, fmt.Errorf("%s has a rate without a figure for each of its %d rounds", file, r.Rounds)
		}
	}
	return &r, nil
}
