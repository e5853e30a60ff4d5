package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/seam"
)

// This file is how two cells find each other.

func newPeerInvite() *cobra.Command {
	var (
		relay     string
		addresses []string
		dialsOut  bool
	)
	cmd := withSession(&cobra.Command{
		Use:   "invite",
		Short: "Print the line that another cell's operator gives to `peer add`",
		Long: "Print this cell's name, DID and seam addresses as one line. It is no secret, but send it in a way that " +
			"nobody can change. Each of two cells adds the other's.",
		Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		c, err := s.GetCell(ctx, &cellwardv1.GetCellRequest{})
		if err != nil {
			return err
		}
		if addresses == nil && !dialsOut && relay == "" {
			for _, n := range c.Nodes {
				addresses = append(addresses, n.Seam)
			}
		}
		if slices.ContainsFunc(addresses, command.IsLoopback) {
			fmt.Fprintln(s.Cmd.ErrOrStderr(), "Only this machine can dial a loopback address. For a cell elsewhere, "+
				"give --address, --no-address or --relay.")
		}
		if relay != "" {
			addresses = append(addresses, seam.RelayScheme+strings.TrimPrefix(relay, seam.RelayScheme))
		}
		line := strings.TrimSuffix(c.Name+"="+c.Did+"@"+strings.Join(addresses, ","), "@")
		return s.Say(map[string]any{"invite": line}, "%s", line)
	})
	f := cmd.Flags()
	f.StringSliceVar(&addresses, "address", nil,
		"HOST:PORT at which the other cell reaches each node (default: as they advertise)")
	f.BoolVar(&dialsOut, "no-address", false, "this cell cannot be dialled, and will dial the other")
	f.StringVar(&relay, "relay", "", "HOST:PORT of a relay at which the two meet, if neither can be dialled")
	cmd.MarkFlagsMutuallyExclusive("address", "no-address")
	return cmd
}

func newPeerCheck() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "check NAME", Short: "Try every path to a peer, and say what to open if none works",
		Args: command.Takes("a peer's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		checked, err := s.CheckPeer(ctx, &cellwardv1.CheckPeerRequest{Name: args[0]})
		if err != nil {
			return err
		}
		err = s.Result(checked, func(w io.Writer) { printPaths(w, checked) })
		if err == nil && !slices.ContainsFunc(checked.Paths, (*cellwardv1.PeerPath).GetWorks) {
			return fmt.Errorf("no path to %s works", args[0])
		}
		return err
	})
}

func printPaths(w io.Writer, checked *cellwardv1.CheckPeerResponse) {
	rows := [][]string{{"ADDRESS", "BY", "WORKS", "ROUND TRIP", "ITS CLOCK"}}
	for _, p := range checked.Paths {
		row := []string{p.Address, p.Transport, "no", "-", "-"}
		if p.Joined {
			row[1] += ", open already"
		}
		if p.Works {
			row[2] = "yes"
		}
		if p.RoundTrip != nil {
			row[3] = p.RoundTrip.AsDuration().Round(100 * time.Microsecond).String()
			row[4] = fmt.Sprintf("%+.3fs", p.ClockSkew.AsDuration().Seconds())
		}
		rows = append(rows, row)
	}
	if len(checked.Paths) > 0 {
		terminal.Table(w, rows)
	}
	fmt.Fprintln(w, terminal.Printable(cmp.Or(checked.Advice, "Nothing needs to be opened.")))
}
