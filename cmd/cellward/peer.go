package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newPeer() *cobra.Command {
	return newGroup("peer", "List, add, remove, cut and heal the cells that this one speaks with",
		newPeerLs(), newPeerAdd(), newPeerRm(), newPeerAccept(), newPeerCut(), newPeerHeal())
}

// parsePeer reads NAME=HOST:PORT[,…] or NAME=DID@HOST:PORT[,…].
func parsePeer(text string) (cell.Peer, error) {
	name, addresses, ok := strings.Cut(text, "=")
	if !ok {
		return cell.Peer{}, usagef("the peer %q is not NAME=HOST:PORT", text)
	}
	p := cell.Peer{Name: strings.TrimSpace(name)}
	for _, address := range splitList(addresses) {
		if pin, rest, pinned := strings.Cut(address, "@"); pinned {
			if p.DID != "" && p.DID != pin {
				return p, usagef("the peer %s is given two DIDs", p.Name)
			}
			p.DID, address = pin, rest
		}
		p.Addresses = append(p.Addresses, address)
	}
	return p, nil
}

func newPeerLs() *cobra.Command {
	return talks(&cobra.Command{Use: "ls", Short: "List the peers", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		page, err := s.ListPeers(ctx, &cellwardv1.ListPeersRequest{PageSize: largestPage})
		if err != nil {
			return err
		}
		return s.result(page, func(w io.Writer) { s.printPeers(w, page.Peers) })
	})
}

func (s session) printPeers(w io.Writer, peers []*cellwardv1.Peer) {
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
				p.Name, localTime(p.CutUntil), s.where.command("peer", "heal", p.Name)))
		} else if p.Why != "" && p.OfferedDid == "" {
			notes = append(notes, p.Name+": "+oneLine(p.Why))
		}
		if p.OfferedDid != "" {
			notes = append(notes, fmt.Sprintf("%s: another key answers at its address. If its operator confirms it: `%s`",
				p.Name, s.where.command("peer", "accept", p.Name, p.OfferedDid)))
		}
		if p.Alarm != "" {
			notes = append(notes, fmt.Sprintf("%s: ALARM: %s. Once you know why: `%s`",
				p.Name, oneLine(p.Alarm), s.where.command("peer", "accept", p.Name, p.Did)))
		}
	}
	table(w, rows)
	for _, note := range notes {
		fmt.Fprintln(w, terminal.Printable(note))
	}
}

func newPeerAdd() *cobra.Command {
	return holding(&cobra.Command{
		Use:   "add NAME=[DID@]HOST:PORT[,…]",
		Short: "Add a peer, or change its addresses",
		Long:  "Add a peer by the seam addresses of its nodes. Without a DID, its key is pinned on first sight. The other cell must add this one too.",
		Args:  cobra.RangeArgs(1, 2),
	}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		given, err := parsePeer(strings.Join(args, "="))
		if err != nil {
			return nil, err
		}
		return s.AddPeer(ctx, &cellwardv1.AddPeerRequest{Name: given.Name, Did: given.DID, Addresses: given.Addresses})
	})
}

func newPeerRm() *cobra.Command {
	return holding(&cobra.Command{Use: "rm NAME", Short: "Forget a peer and its key; asks that wait on it fail", Args: takes("a peer's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		return s.RemovePeer(ctx, &cellwardv1.RemovePeerRequest{Name: args[0]})
	})
}

func newPeerAccept() *cobra.Command {
	return holding(&cobra.Command{Use: "accept NAME DID", Short: "Trust a peer's new key, or clear its witness alarm", Args: takes("a peer's name", "its DID")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		return s.AcceptPeer(ctx, &cellwardv1.AcceptPeerRequest{Name: args[0], Did: args[1]})
	})
}

func newPeerCut() *cobra.Command {
	var length time.Duration
	cmd := talks(&cobra.Command{Use: "cut NAME", Short: "Close the seam to a peer for a time, so that asks park", Args: takes("a peer's name")}, func(ctx context.Context, s session, args []string) error {
		p, err := s.CutPeer(ctx, &cellwardv1.CutPeerRequest{Name: args[0], Duration: durationpb.New(length)})
		if err != nil {
			return err
		}
		return s.say(p, "The seam to cell %s is cut for %s. Asks park until then, or until `%s`.",
			p.Name, length, s.where.command("peer", "heal", p.Name))
	})
	cmd.Flags().DurationVar(&length, "for", 30*time.Second, "how long the cut lasts")
	return cmd
}

func newPeerHeal() *cobra.Command {
	return talks(&cobra.Command{Use: "heal NAME", Short: "End a cut early", Args: takes("a peer's name")}, func(ctx context.Context, s session, args []string) error {
		p, err := s.HealPeer(ctx, &cellwardv1.HealPeerRequest{Name: args[0]})
		if err != nil {
			return err
		}
		return s.say(p, "The seam to cell %s is open.", p.Name)
	})
}
