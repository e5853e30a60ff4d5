package up

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/cellward/cellward/cmd/cellward/internal/cli"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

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

func printCells(ctx context.Context, deployment *local.Deployment, dir string, out *command.Printer) error {
	var cells []shownCell
	for _, c := range deployment.Cells {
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
	return out.Result(map[string]any{"cells": cells}, func(w io.Writer) {
		for _, c := range cells {
			fmt.Fprintf(w, "cell %s  %s\n", c.Name, c.DID)
			for _, n := range c.Nodes {
				fmt.Fprintf(w, "  %s  %s  pid %d\n", n.Name, n.URL, n.PID)
			}
		}
		fmt.Fprintf(w, "\nData, logs and each cell's owner.seat are in %s. Ctrl-C stops everything.\n", dir)
		fmt.Fprintf(w,
			"\nOpen the page, as the owner. The link works once; `cellward page` prints another.\n  %s\n", cells[0].Page)
		librarian := "librarian"
		if len(cells) > 1 {
			librarian += "@" + cells[1].Name
		}
		fmt.Fprintf(w, "\nAsk cell %s here, or with `cellward ask` in another terminal. Try:\n  %s\n\n",
			cells[0].Name, strings.Join([]string{
				"echo, hello",
				librarian + ", remember that the weather in Oslo is 4 °C and raining",
				librarian + ", what is the weather?",
				"open floor ops",
				"help",
			}, "\n  "))
	})
}

func warnOfProblems(ctx context.Context, c *local.Cell, out *command.Printer) error {
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	s, err := ownerSession(c, out)
	if err != nil {
		return err
	}
	defer s.Close()
	troubles, err := s.Problems(ctx, status)
	if len(troubles) > 0 {
		fmt.Fprintf(out.Cmd.ErrOrStderr(), "Something is amiss in cell %s:\n  %s\n", c.Name, strings.Join(troubles, "\n  "))
	}
	return err
}

func ownersLink(ctx context.Context, c *local.Cell, out *command.Printer) (string, error) {
	s, err := ownerSession(c, out)
	if err != nil {
		return "", err
	}
	defer s.Close()
	link, err := s.CreateLink(ctx, &cellwardv1.CreateLinkRequest{})
	if err != nil {
		return "", fmt.Errorf("make a link to the page: %w", err)
	}
	return cli.LinkURL(s.CurrentURL(), link), nil
}
