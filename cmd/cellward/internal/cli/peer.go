package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewPeer returns `cellward peer`.
func NewPeer() *cobra.Command {
	return command.NewGroup("peer", "List, invite, add, check and cut the cells that this one speaks with",
		newPeerLs(), newPeerInvite(), newPeerAdd(), newPeerCheck(), newPeerRm(), newPeerAccept(), newPeerCut(), newPeerHeal())
}

func newPeerLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the peers", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		page, err := s.ListPeers(ctx, &cellwardv1.ListPeersRequest{PageSize: largestPage})
		if err != nil {
			return err
		}
		return s.Result(page, func(w io.Writer) { s.printPeers(w, page.Peers) })
	})
}

func (s Session) printPeers(w io.Writer, peers []*cellwardv1.Peer) {
	if len(peers) == 0 {
		fmt.Fprintf(w, "No peers. Add one with `%s`.\n", s.where.command("peer", "add", "NAME=HOST:PORT"))
		return
	}
	rows := [][]string{{"PEER", "STATE", "UNANSWERED", "PARKED", "DID"}}
	var notes []string
	for _, p := range peers {
		rows = append(rows, []string{p.Name, p.State, fmt.Sprint(p.Unanswered), fmt.Sprint(p.Parked), p.Did})
		if p.CutUntil != nil {
			notes = append(notes, fmt.Sprintf("%s: cut until %s; `%s` ends that.",
				p.Name, command.LocalTime(p.CutUntil), s.where.command("peer", "heal", p.Name)))
		} else if p.Why != "" && p.OfferedDid == "" {
			notes = append(notes, p.Name+": "+terminal.OneLine(p.Why))
		}
		if len(p.Tools) > 0 {
			notes = append(notes, p.Name+" offers "+terminal.OneLine(strings.Join(p.Tools, ", ")))
		}
		if p.OfferedDid != "" {
			notes = append(notes, fmt.Sprintf("%s: another key answers at its address. If its operator confirms it: `%s`",
				p.Name, s.where.command("peer", "accept", p.Name, p.OfferedDid)))
		}
		if p.Alarm != "" {
			notes = append(notes, fmt.Sprintf("%s: ALARM: %s. Once you know why: `%s`",
				p.Name, terminal.OneLine(p.Alarm), s.where.command("peer", "accept", p.Name, p.Did)))
		}
	}
	terminal.Table(w, rows)
	for _, note := range notes {
		fmt.Fprintln(w, terminal.Printable(note))
	}
}

func newPeerAdd() *cobra.Command {
	return holding(&cobra.Command{
		Use:   "add NAME=[DID@]HOST:PORT[,…]",
		Short: "Add a peer, or change its addresses",
		Long: "Add a peer by the line that `peer invite` printed there, or by the seam addresses of its nodes. Without " +
			"a DID, its key is pinned on first sight. With only a DID, it must dial this cell. It must add this one too.",
		Args: cobra.RangeArgs(1, 2),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		given, err := command.ParsePeer(strings.Join(args, "="))
		if err != nil {
			return nil, err
		}
		return s.AddPeer(ctx, &cellwardv1.AddPeerRequest{Name: given.Name, Did: given.DID, Addresses: given.Addresses})
	})
}

func newPeerRm() *cobra.Command {
	return holding(&cobra.Command{
		Use: "rm NAME", Short: "Forget a peer and its key; asks that wait on it fail", Args: command.Takes("a peer's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemovePeer(ctx, &cellwardv1.RemovePeerRequest{Name: args[0]})
	})
}

func newPeerAccept() *cobra.Command {
	return holding(&cobra.Command{
		Use: "accept NAME DID", Short: "Trust a peer's new key, or clear its witness alarm",
		Args: command.Takes("a peer's name", "its DID"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.AcceptPeer(ctx, &cellwardv1.AcceptPeerRequest{Name: args[0], Did: args[1]})
	})
}

func newPeerCut() *cobra.Command {
	var length time.Duration
	cmd := withSession(&cobra.Command{
		Use: "cut NAME", Short: "Close the seam to a peer for a time, so that asks park",
		Args: command.Takes("a peer's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		p, err := s.CutPeer(ctx, &cellwardv1.CutPeerRequest{Name: args[0], Duration: durationpb.New(length)})
		if err != nil {
			return err
		}
		return s.Say(p, "The seam to cell %s is cut for %s. Asks park until then, or until `%s`.",
			p.Name, length, s.where.command("peer", "heal", p.Name))
	})
	cmd.Flags().DurationVar(&length, "for", 30*time.Second, "how long the cut lasts")
	return cmd
}

func newPeerHeal() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "heal NAME", Short: "End a cut early", Args: command.Takes("a peer's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		p, err := s.HealPeer(ctx, &cellwardv1.HealPeerRequest{Name: args[0]})
		if err != nil {
			return err
		}
		return s.Say(p, "The seam to cell %s is open.", p.Name)
	})
}
