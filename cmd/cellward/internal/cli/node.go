package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewNode returns `cellward node`.
func NewNode() *cobra.Command {
	return command.NewGroup("node", "List and remove nodes, move the lead, and recover from one survivor",
		newNodeLs(), newNodeRm(), newNodeTransfer(), newNodeRecover())
}

func newNodeLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the nodes, and whether each is up", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		page, err := s.ListNodes(ctx, &cellwardv1.ListNodesRequest{PageSize: largestPage})
		if err != nil {
			return err
		}
		return s.Result(page, func(w io.Writer) {
			rows := [][]string{{"NODE", "ROLE", "STATE", "DOOR", "CLUSTER", "SEAM"}}
			for _, n := range page.Nodes {
				state := map[bool]string{true: "up", false: "down"}[n.Up]
				rows = append(rows, []string{n.Node.Name, role(n.Node, n.Leads), state, n.Node.Http, n.Node.Cluster, n.Node.Seam})
			}
			terminal.Table(w, rows)
		})
	})
}

// removalWait is how long `node rm --yes` waits for the node to be out. A leader hands over first.
const removalWait = 30 * time.Second

func newNodeRm() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rm NAME",
		Short: "Take a node out of the cell, unless that would lose the quorum",
		Args:  command.Takes("a node's name"),
	}
	flags := newYesFlags(cmd)
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		c, err := s.RemoveNode(ctx, &cellwardv1.RemoveNodeRequest{Name: args[0]})
		if err != nil {
			return err
		}
		h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: c.HoldId})
		if err != nil {
			return err
		}
		h, refusal := flags.give(ctx, s, h)
		if h.Status == holdConfirmed {
			refusal = s.awaitRemoval(ctx, h)
		}
		return cmp.Or(s.SayHold(ctx, h), refusal)
	})
}

// awaitRemoval returns an error if a confirmed removal is seen to fail. It may never
// see the end, since the door that it asks may be that of the node.
func (s Session) awaitRemoval(ctx context.Context, h *cellwardv1.Hold) error {
	ctx, cancel := context.WithTimeout(ctx, removalWait)
	defer cancel()
	for ctx.Err() == nil {
		a, err := s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: h.AskId, Wait: durationpb.New(time.Second)})
		switch {
		case err != nil, a.Status == "replied":
			return nil // the Yes stands, and the hold says how to see what came of it
		case client.Ended(a):
			return errors.New("the node was not removed")
		}
	}
	return nil
}

func newNodeTransfer() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "transfer [NAME]", Short: "Hand the lead to a node, or to any other", Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, s Session, args []string) error {
		c, err := s.TransferLead(ctx, &cellwardv1.TransferLeadRequest{To: strings.Join(args, "")})
		if err != nil {
			return err
		}
		return s.Say(c, "Node %s leads cell %s.", c.Leader, c.Name)
	})
}

func newNodeRecover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover --dir DIR",
		Short: "Rebuild the cell from one stopped survivor, when a majority is lost for good",
		Long: `Make a cell of one node from the directory of a survivor, which must be stopped.
The cell keeps its DID and all that this node had. Its epoch rises, so peers and
any old node that returns are fenced off from the old copy, and every seat ends.
Everyone but the owner is suspended, since the survivor may have missed a revocation.`,
		Args: command.Takes(),
	}
	return rebuilds(cmd, func(dir, secretFile string, _ []string) (string, error) { return cell.Recover(dir, secretFile) })
}
