package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	usualHistory = 1_000_000
	pagesListed  = 20 // in each round
)

// history gives one cell ten times as many asks as the other, and measures the two in turn.
func (s *setup) history(ctx context.Context) error {
	cells, stored := []*cell{s.one, s.two}, cmp.Or(s.Asks, usualHistory)
	var loads []load
	for i, count := range []int{stored, stored / 10} {
		loads = append(loads, cells[i].echo(fmt.Sprint(count, " stored")))
		if err := s.repeat(ctx, count, loads[i].do); err != nil {
			return fmt.Errorf("store %d asks: %w", count, err)
		}
	}
	rates, err := s.compare(ctx, slices.Max(s.Clients), loads...)
	if err != nil {
		return err
	}
	var pages, restarts, memory [2][]float64
	for range s.Rounds {
		for i, c := range cells {
			took, err := c.listPages(ctx)
			if err != nil {
				return err
			}
			pages[i] = append(pages[i], took...)
		}
	}
	underLoad := s.leaderships()
	for round := range max(s.Rounds, s.Nodes) {
		for i, c := range cells {
			n := c.Nodes[round%s.Nodes]
			memory[i] = append(memory[i], s.kill(n))
			began := time.Now()
			if err := n.Start(); err != nil {
				return err
			}
			if err := n.AwaitReady(ctx); err != nil {
				return err
			}
			restarts[i] = append(restarts[i], millis(time.Since(began)))
		}
	}
	s.Elections -= s.leaderships() - underLoad // the kills caused these
	against := loads[1].name
	s.Figures = []Figure{
		{"rate", "a second", rates[0].PerSecond, against, rates[1].PerSecond},
		{"a list page", "ms", median(pages[0]), against, median(pages[1])},
		{"SIGKILL of a node to ready", "ms", median(restarts[0]), against, median(restarts[1])},
		{"peak memory of a node", "MiB", slices.Max(memory[0]), against, slices.Max(memory[1])},
	}
	return nil
}

// listPages times the first pages of the list of replied asks.
func (c *cell) listPages(ctx context.Context) (took []float64, err error) {
	req := &cellwardv1.ListAsksRequest{Status: "replied"}
	for i := range pagesListed {
		began := time.Now()
		page, err := c.doors[i%len(c.doors)].ListAsks(ctx, req)
		if err != nil {
			return nil, fmt.Errorf("list asks: %w", err)
		}
		took, req.PageToken = append(took, millis(time.Since(began))), page.NextPageToken
	}
	return took, nil
}
