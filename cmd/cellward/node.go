package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newNode() *cobra.Command {
	return newGroup("node", "List and remove nodes, move the lead, and recover from one survivor",
		newNodeLs(), newNodeRm(), newNodeTransfer(), newNodeRecover())
}

func newNodeLs() *cobra.Command {
	return talks(&cobra.Command{Use: "ls", Short: "List the nodes, and whether each is up", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		page, err := s.ListNodes(ctx, &cellwardv1.ListNodesRequest{PageSize: largestPage})
		if err != nil {
			return err
		}
		return s.result(page, func(w io.Writer) {
			rows := [][]string{{"NODE", "ROLE", "STATE", "DOOR", "CLUSTER", "SEAM"}}
			for _, n := range page.Nodes {
				state := map[bool]string{true: "up", false: "down"}[n.Up]
				rows = append(rows, []string{n.Node.Name, role(n.Node, n.Leads), state, n.Node.Http, n.Node.Cluster, n.Node.Seam})
			}
			table(w, rows)
		})
	})
}

func newNodeRm() *cobra.Command {
	return talks(&cobra.Command{Use: "rm NAME", Short: "Take a node out of the cell, unless that would lose the quorum", Args: takes("a node's name")}, func(ctx context.Context, s session, args []string) error {
		c, err := s.RemoveNode(ctx, &cellwardv1.RemoveNodeRequest{Name: args[0]})
		if err != nil {
			return err
		}
		var left []string
		for _, n := range c.Nodes {
			left = append(left, n.Name)
		}
		return s.say(c, "Node %s is out, and stops by itself. Cell %s has %s.", args[0], c.Name, strings.Join(left, ", "))
	})
}

func newNodeTransfer() *cobra.Command {
	return talks(&cobra.Command{Use: "transfer [NAME]", Short: "Hand the lead to a node, or to any other", Args: cobra.MaximumNArgs(1)}, func(ctx context.Context, s session, args []string) error {
		c, err := s.TransferLead(ctx, &cellwardv1.TransferLeadRequest{To: strings.Join(args, "")})
		if err != nil {
			return err
		}
		return s.say(c, "Node %s leads cell %s.", c.Leader, c.Name)
	})
}

func newNodeRecover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover --dir DIR",
		Short: "Rebuild the cell from one stopped survivor, when a majority is lost for good",
		Long: `Make a cell of one node from the directory of a survivor, which must be stopped.
The cell keeps its DID and all that this node had. Its epoch rises, so peers and
any old node that returns are fenced off from the old copy, and every seat ends.`,
		Args: takes(),
	}
	return rebuilds(cmd, func(dir, secretFile string, _ []string) (string, error) { return cell.Recover(dir, secretFile) })
}
