package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
)

const (
	// meetTimeout is how long up waits for the cells to meet. One may have been
	// cut or removed on purpose, so it then goes on without.
	meetTimeout = 3 * time.Second
	seatRenewal = time.Hour
)

func newUp() *cobra.Command {
	var (
		dir   string
		cells string
		want  layout
	)
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start cells on this machine, and take asks",
		Long: `Start cells on loopback, one process a node, peer them, and take asks from standard
input, one a line. Ctrl-C stops every node. Run again, it reopens the same cells.`,
		Args: takes(),
	}
	out := newPrinter(cmd)
	f := cmd.Flags()
	f.StringVar(&dir, "dir", ".cellward", "where the cells' data and logs are kept")
	f.StringVar(&cells, "cells", "one,two", "the cells' names")
	f.IntVar(&want.Nodes, "nodes", 3, "nodes in each cell")
	f.IntVar(&want.Port, "port", 4600, "the first door; node j of cell i has this + 10i + j")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		want.Cells = splitList(cells)
		if err := want.check(); err != nil {
			return usageError{err}
		}
		lock, laid, err := claimLayout(dir, want, f.Changed)
		if err != nil {
			return err
		}
		defer lock.Close()
		house, err := local.Lay(local.Plan{Dir: dir, Cells: laid.Cells, Nodes: laid.Nodes, Port: laid.Port})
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
	if err := printHouse(ctx, house, dir, out); err != nil {
		return err
	}

	go prompt(ctx, house.Cells[0], out)
	ended := make(chan *local.Node, len(house.Nodes()))
	for _, n := range house.Nodes() {
		go func() { <-n.Exited(); ended <- n }()
	}
	renewals := time.Tick(seatRenewal)
	for running := len(house.Nodes()); running > 0; {
		select {
		case n := <-ended:
			running--
			fmt.Fprintln(stderr, printable(n.Failure().Error()))
		case <-renewals:
			for _, c := range house.Cells {
				if _, err := c.Login(ctx); err != nil {
					fmt.Fprintln(stderr, printable(explain(err)))
				}
			}
		case <-ctx.Done():
			return nil
		}
	}
	return errors.New("every node has stopped")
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
		librarian := "librarian"
		if len(cells) > 1 {
			librarian += "@" + cells[1].Name
		}
		fmt.Fprintf(w, "\nAsk cell %s here, or with `cellward ask` in another terminal. Try:\n  %s\n\n", cells[0].Name, strings.Join([]string{
			"echo, hello",
			librarian + ", remember that the weather in Oslo is 4 °C and raining",
			librarian + ", what is the weather?",
		}, "\n  "))
	})
}
