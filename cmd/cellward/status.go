package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newStatus() *cobra.Command {
	return talks(&cobra.Command{Use: "status", Short: "Show the cell, its nodes, its peers, what is amiss and the holds that wait", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		c, err := s.GetCell(ctx, &cellwardv1.GetCellRequest{})
		if err != nil {
			return err
		}
		holds, err := s.waitingHolds(ctx)
		if err != nil {
			return err
		}
		troubles, err := s.troubles(ctx, c)
		if err != nil {
			return err
		}
		return s.result(c, func(w io.Writer) {
			fmt.Fprintf(w, "Cell %s, in %s mode, epoch %d\n%s\n\n", oneLine(c.Name), oneLine(c.Mode), c.Epoch, oneLine(c.Did))
			rows := [][]string{{"NODE", "DOOR", "ROLE"}}
			for _, n := range c.Nodes {
				rows = append(rows, []string{n.Name, n.Http, role(n, n.Name == c.Leader)})
			}
			table(w, rows)
			fmt.Fprintln(w)
			s.printPeers(w, c.Peers)
			if len(troubles) > 0 {
				fmt.Fprintf(w, "\n%s\n", strings.Join(troubles, "\n"))
			}
			if holds != "" {
				fmt.Fprintf(w, "\n%s\n", holds)
			}
		})
	})
}

func role(n *cellwardv1.Node, leads bool) string {
	switch {
	case leads:
		return "leader"
	case n.Voter:
		return "follower"
	}
	return "catching up"
}
