package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/cellward/cellward/conformance/peers/report"
)

// history measures a cell with 1,000,000 asks stored beside one with a tenth as many, by `cellward bench`.
func (p *plan) history(ctx context.Context, results *report.Results) error {
	fmt.Fprintln(os.Stderr, "Storing 1,000,000 asks")
	bench := exec.CommandContext(ctx, "cellward", "bench", "history", "--json", "--dir", p.dir,
		"--rounds", fmt.Sprint(p.rounds), "--clients", fmt.Sprint(report.TargetClients))
	bench.Cancel = func() error { return bench.Process.Signal(os.Interrupt) } // so that it ends its nodes
	bench.Stderr = os.Stderr
	out, err := bench.Output()
	if err != nil {
		return fmt.Errorf("cellward bench history: %w", err)
	}
	var measured struct {
		Figures []struct {
			Name             string
			Value, Reference float64
		}
		PeakMiB float64 `json:"peak_node_mib"`
	}
	if err := json.Unmarshal(out, &measured); err != nil {
		return fmt.Errorf("read what cellward bench history printed: %w", err)
	}
	results.AddFigure(report.PeakMiB, measured.PeakMiB)
	for _, f := range measured.Figures {
		if f.Name == "rate" {
			results.AddFigure(report.RateWithMany, f.Value)
			results.AddFigure(report.RateWithFew, f.Reference)
			return nil
		}
	}
	return errors.New("cellward bench history printed no rate")
}
