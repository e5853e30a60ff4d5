package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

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
		if err := s.refreshNodes(ctx, c); err != nil {
			return err
		}
		return s.result(c, func(w io.Writer) {
			fmt.Fprintf(w, "Cell %s, in %s mode, epoch %d\n%s\n\n", oneLine(c.Name), oneLine(c.Mode), c.Epoch, oneLine(c.Did))
			rows := [][]string{{"NODE", "DOOR", "ROLE"}}
			for _, n := range c.Nodes {
				state := role(n, n.Name == c.Leader)
				if n.Down {
					state = "down"
				}
				rows = append(rows, []string{n.Name, n.Http, state})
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

// refreshNodes has the leader ask now which nodes are down. A seat that may not has its word of a few seconds ago.
func (s session) refreshNodes(ctx context.Context, c *cellwardv1.Cell) error {
	page, err := s.ListNodes(ctx, &cellwardv1.ListNodesRequest{PageSize: largestPage})
	if status.Code(err) == codes.PermissionDenied {
		return nil
	}
	for _, n := range c.Nodes {
		n.Down = slices.ContainsFunc(page.GetNodes(), func(h *cellwardv1.NodeHealth) bool {
			return h.Node.Name == n.Name && !h.Up
		})
	}
	return err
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
