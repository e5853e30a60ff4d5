// Package up is `cellward up`, which runs cells on this machine and takes asks at a prompt.
package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

const (
	// meetTimeout is how long up waits for the cells to meet. One may have been
	// cut or removed on purpose, so it then goes on without.
	meetTimeout = 3 * time.Second
	seatRenewal = time.Hour
	// promptPatience is how long the prompt waits to show what came of a Yes.
	promptPatience = 10 * time.Second
)

// NewCommand returns `cellward up`.
func NewCommand() *cobra.Command {
	var (
		dir   string
		cells string
		file  string
		mind  mindFlags
		want  layout
		route cell.Route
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
		Args: command.Takes(),
	}
	out := command.NewPrinter(cmd)
	f := cmd.Flags()
	f.StringVar(&dir, "dir", ".cellward", "where the cells' data and logs are kept")
	f.StringVar(&cells, "cells", "one,two", "the cells' names")
	f.IntVar(&want.Nodes, "nodes", 3, "nodes in each cell")
	f.IntVar(&want.Port, "port", 4600, "the first door; node j of cell i has this + 10i + j")
	f.StringVar(&file, "manifest", "", "a manifest for every cell, applied with no hold")
	mind.declare(f)
	command.DeclareRoute(f, &route)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		want.Cells = command.SplitList(cells)
		route.Proxy = cmp.Or(route.Proxy, os.Getenv("CELLWARD_PROXY"))
		err := cmp.Or(want.check(), mind.check(), route.Check())
		if err != nil {
			return command.WrongUsage(err)
		}
		var manifest *cell.Manifest
		if file != "" {
			if manifest, err = command.LoadManifest(file); err != nil {
				return err
			}
		}
		if manifest, err = mind.addTo(manifest); err != nil {
			return command.WrongUsage(err)
		}
		lock, laid, err := claimLayout(dir, want, f.Changed)
		if err != nil {
			return err
		}
		defer lock.Close()
		deployment, err := local.Lay(local.Plan{
			Dir: dir, Cells: laid.Cells, Nodes: laid.Nodes, Port: laid.Port, Manifest: manifest, Route: route,
		})
		if err != nil {
			return err
		}
		defer deployment.Stop()
		if err := laid.write(dir); err != nil {
			return err
		}
		if err := run(cmd.Context(), deployment, dir, out); cmd.Context().Err() == nil {
			return err
		}
		again := []string{"up"}
		if cmd.Flags().Changed("dir") {
			again = append(again, "--dir", dir)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nStopping. Run `%s` again to reopen the same cells.\n", terminal.Pasteable(again...))
		return nil
	}
	return cmd
}

func run(ctx context.Context, deployment *local.Deployment, dir string, out *command.Printer) error {
	stderr := out.Cmd.ErrOrStderr()
	if err := deployment.Start(ctx); err != nil {
		return err
	}
	meeting, cancel := context.WithTimeout(ctx, meetTimeout)
	defer cancel()
	if deployment.AwaitPeers(meeting) != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "Not every seam is up yet; `cellward peer ls` says why.")
	}
	if err := saveCells(deployment); err != nil {
		fmt.Fprintf(stderr, "Other commands will need --url and --seat-file: %v\n", err)
	}
	for _, c := range deployment.Cells {
		if err := warnOfProblems(ctx, c, out); err != nil {
			return err
		}
	}
	if err := printCells(ctx, deployment, dir, out); err != nil {
		return err
	}

	go prompt(ctx, deployment.Cells[0], out)
	ended := make(chan *local.Node, len(deployment.Nodes()))
	for _, n := range deployment.Nodes() {
		go func() { <-n.Exited(); ended <- n }()
	}
	for _, c := range deployment.Cells {
		go renewSeat(ctx, c, out)
	}
	for running := len(deployment.Nodes()); running > 0; {
		select {
		case n := <-ended:
			running--
			fmt.Fprintln(stderr, terminal.Printable(n.Failure().Error()))
		case <-ctx.Done():
			return nil
		}
	}
	return errors.New("every node has stopped")
}
