package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
)

const (
	// meetTimeout is how long up waits for the cells to meet. One may have been
	// cut or removed on purpose, so it then goes on without.
	meetTimeout = 3 * time.Second
	seatRenewal = time.Hour
	// promptPatience is how long the prompt waits to show what came of a Yes.
	promptPatience = 10 * time.Second
)

func newUp() *cobra.Command {
	var (
		dir   string
		cells string
		file  string
		mind  mindFlags
		want  layout
	)
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start cells on this machine, and take asks",
		Long: `Start cells on loopback, one process a node, peer them, and take asks from standard
input, one a line; ` + "`yes ID [CODE]` and `cancel ID`" + ` decide a hold.
Ctrl-C stops every node. Run again, it reopens the same cells.`,
		Example: `  cellward up
  cellward up --mind http://127.0.0.1:11434/v1 --model qwen3
  cellward up --manifest manifest.yaml`,
		Args: takes(),
	}
	out := newPrinter(cmd)
	f := cmd.Flags()
	f.StringVar(&dir, "dir", ".cellward", "where the cells' data and logs are kept")
	f.StringVar(&cells, "cells", "one,two", "the cells' names")
	f.IntVar(&want.Nodes, "nodes", 3, "nodes in each cell")
	f.IntVar(&want.Port, "port", 4600, "the first door; node j of cell i has this + 10i + j")
	f.StringVar(&file, "manifest", "", "a manifest for every cell, applied with no hold")
	mind.declare(f)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		want.Cells = splitList(cells)
		err := cmp.Or(want.check(), mind.check())
		if err != nil {
			return usageError{err}
		}
		var manifest *cell.Manifest
		if file != "" {
			if manifest, err = loadManifest(file); err != nil {
				return err
			}
		}
		if manifest, err = mind.addTo(manifest); err != nil {
			return usageError{err}
		}
		lock, laid, err := claimLayout(dir, want, f.Changed)
		if err != nil {
			return err
		}
		defer lock.Close()
		house, err := local.Lay(local.Plan{Dir: dir, Cells: laid.Cells, Nodes: laid.Nodes, Port: laid.Port, Manifest: manifest})
		if err != nil {
			return err
		}
		defer house.Stop()
		if err := laid.write(dir); err != nil {
			return err
		}
		if err := up(cmd.Context(), house, dir, out); cmd.Context().Err() == nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "\nStopping. Run `cellward up` again to reopen the same cells.")
		return nil
	}
	return cmd
}

func up(ctx context.Context, house *local.House, dir string, out *printer) error {
	stderr := out.cmd.ErrOrStderr()
	if err := house.Start(ctx); err != nil {
		return err
	}
	meeting, cancel := context.WithTimeout(ctx, meetTimeout)
	defer cancel()
	if house.AwaitPeers(meeting) != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "Not every seam is up yet; `cellward peer ls` says why.")
	}
	if err := saveHouse(house); err != nil {
		fmt.Fprintf(stderr, "Other commands will need --url and --seat-file: %v\n", err)
	}
	for _, c := range house.Cells {
		if err := warnOfTroubles(ctx, c, out); err != nil {
			return err
		}
	}
	if err := printHouse(ctx, house, dir, out); err != nil {
		return err
	}

	go prompt(ctx, house.Cells[0], out)
	ended := make(chan *local.Node, len(house.Nodes()))
	for _, n := range house.Nodes() {
		go func() { <-n.Exited(); ended <- n }()
	}
	for _, c := range house.Cells {
		go keepSeated(ctx, c, out)
	}
	for running := len(house.Nodes()); running > 0; {
		select {
		case n := <-ended:
			running--
			fmt.Fprintln(stderr, printable(n.Failure().Error()))
		case <-ctx.Done():
			return nil
		}
	}
	return errors.New("every node has stopped")
}

func warnOfTroubles(ctx context.Context, c *local.Cell, out *printer) error {
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	s, err := seated(c, out)
	if err != nil {
		return err
	}
	defer s.Close()
	troubles, err := s.troubles(ctx, status)
	if len(troubles) > 0 {
		fmt.Fprintf(out.cmd.ErrOrStderr(), "Something is amiss in cell %s:\n  %s\n", c.Name, strings.Join(troubles, "\n  "))
	}
	return err
}

// keepSeated renews a cell's owner.seat when it is old, and when it has been ended,
// as enrolling the owner again does.
func keepSeated(ctx context.Context, c *local.Cell, out *printer) {
	for {
		awaitUnseating(ctx, c, out)
		if _, err := c.Login(ctx); ctx.Err() != nil {
			return
		} else if err != nil {
			fmt.Fprintln(out.cmd.ErrOrStderr(), printable(explain(err)))
			time.Sleep(time.Minute)
		}
	}
}

// awaitUnseating returns when the feed refuses a cell's owner.seat, or that is due for renewal.
func awaitUnseating(ctx context.Context, c *local.Cell, out *printer) {
	ctx, cancel := context.WithTimeout(ctx, seatRenewal)
	defer cancel()
	s, err := seated(c, out)
	if err != nil {
		return
	}
	defer s.Close()
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		for _, err := range s.Notices(ctx, nil) {
			if status.Code(err) == codes.Unauthenticated {
				return
			}
		}
	}
}

func saveHouse(house *local.House) error {
	var cells []savedCell
	for _, c := range house.Cells {
		seatFile, err := filepath.Abs(c.SeatFile())
		if err != nil {
			return err
		}
		cells = append(cells, savedCell{Name: c.Name, URLs: c.URLs(), SeatFile: seatFile})
	}
	return save(cells...)
}

type (
	shownCell struct {
		Name     string      `json:"name"`
		DID      string      `json:"did"`
		SeatFile string      `json:"seat_file"`
		Page     string      `json:"page"`
		Nodes    []shownNode `json:"nodes"`
	}
	shownNode struct {
		Name string `json:"name"`
		URL  string `json:"url"`
		PID  int    `json:"pid"`
		Log  string `json:"log"`
	}
)

func printHouse(ctx context.Context, house *local.House, dir string, out *printer) error {
	var cells []shownCell
	for _, c := range house.Cells {
		status, err := c.Status(ctx)
		if err != nil {
			return err
		}
		shown := shownCell{Name: c.Name, DID: status.Did, SeatFile: c.SeatFile()}
		if shown.Page, err = ownersLink(ctx, c, out); err != nil {
			return err
		}
		for _, n := range c.Nodes {
			shown.Nodes = append(shown.Nodes, shownNode{n.Name, n.URL(), n.PID(), n.Log})
		}
		cells = append(cells, shown)
	}
	return out.result(map[string]any{"cells": cells}, func(w io.Writer) {
		for _, c := range cells {
			fmt.Fprintf(w, "cell %s  %s\n", c.Name, c.DID)
			for _, n := range c.Nodes {
				fmt.Fprintf(w, "  %s  %s  pid %d\n", n.Name, n.URL, n.PID)
			}
		}
		fmt.Fprintf(w, "\nData, logs and each cell's owner.seat are in %s. Ctrl-C stops everything.\n", dir)
		fmt.Fprintf(w, "\nOpen the page, as the owner. The link works once; `cellward page` prints another.\n  %s\n", cells[0].Page)
		librarian := "librarian"
		if len(cells) > 1 {
			librarian += "@" + cells[1].Name
		}
		fmt.Fprintf(w, "\nAsk cell %s here, or with `cellward ask` in another terminal. Try:\n  %s\n\n", cells[0].Name, strings.Join([]string{
			"echo, hello",
			librarian + ", remember that the weather in Oslo is 4 °C and raining",
			librarian + ", what is the weather?",
			"open floor ops",
			"help",
		}, "\n  "))
	})
}
