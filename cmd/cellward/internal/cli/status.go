package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewStatus returns `cellward status`.
func NewStatus() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "status", Short: "Show the cell, its nodes, its peers, what is amiss and the holds that wait",
		Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		c, err := s.GetCell(ctx, &cellwardv1.GetCellRequest{})
		if err != nil {
			return err
		}
		holds, err := s.waitingHolds(ctx)
		if err != nil {
			return err
		}
		troubles, err := s.Problems(ctx, c)
		if err != nil {
			return err
		}
		if err := s.refreshNodes(ctx, c); err != nil {
			return err
		}
		return s.Result(c, func(w io.Writer) {
			fmt.Fprintf(w, "Cell %s, in %s mode, epoch %d\n%s\n\n",
				terminal.OneLine(c.Name), terminal.OneLine(c.Mode), c.Epoch, terminal.OneLine(c.Did))
			rows := [][]string{{"NODE", "DOOR", "ROLE"}}
			for _, n := range c.Nodes {
				state := role(n, n.Name == c.Leader)
				if n.Down {
					state = "down"
				}
				rows = append(rows, []string{n.Name, n.Http, state})
			}
			terminal.Table(w, rows)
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
func (s Session) refreshNodes(ctx context.Context, c *cellwardv1.Cell) error {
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
