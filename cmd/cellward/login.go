package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/private"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newLogin() *cobra.Command {
	var secretFile string
	cmd := &cobra.Command{
		Use:   "login --secret-file FILE",
		Short: "Take an owner's seat, and save it for later commands",
		Long: `Take an owner's seat for 24 hours by proving the cell's secret, which is not sent.
The seat is written to --seat-file, or else among your settings, and the cell becomes the default.`,
		Args: takes(),
	}
	where, out := newWhereFlags(cmd), newPrinter(cmd)
	cmd.Flags().StringVar(&secretFile, "secret-file", "", "the cell's secret")
	_ = cmd.MarkFlagRequired("secret-file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		at, err := where.resolve()
		if err != nil {
			return err
		}
		seat, err := login(cmd.Context(), at, secretFile)
		if err != nil {
			return err
		}
		at.SeatFile = where.seatFile
		if at, err = keepSeat(cmd.Context(), at, seat.Token); err != nil {
			return err
		}
		return out.say(seat, "Seated as %s of cell %s until %s. The seat is in %s.", seat.Role, at.Name, localTime(seat.ExpiresAt), at.SeatFile)
	}
	return cmd
}

func login(ctx context.Context, at savedCell, secretFile string) (*cellwardv1.IssuedSeat, error) {
	secret, err := cell.ReadSecret(secretFile)
	if err != nil {
		return nil, err
	}
	c, err := dial(at, "")
	if err != nil {
		return nil, err
	}
	defer c.Close()
	seat, err := c.Login(ctx, secret)
	if status.Code(err) == codes.PermissionDenied {
		err = fmt.Errorf("%w: %s is not the secret of the cell at %s, or this machine's clock is more than 5 minutes from the cell's", err, secretFile, at.URLs[0])
	}
	return seat, err
}

// keepSeat writes a seat to a file, and saves its cell as the default.
func keepSeat(ctx context.Context, at savedCell, seat string) (savedCell, error) {
	c, err := dial(at, seat)
	if err != nil {
		return at, err
	}
	defer c.Close()
	described, err := c.GetCell(ctx, &cellwardv1.GetCellRequest{})
	if err != nil {
		return at, err
	}
	if at.Name = described.Name; at.SeatFile == "" {
		// Cells of one name are told apart by their keys.
		name := filepath.Base(at.Name + "-" + described.Did[max(0, len(described.Did)-8):] + ".seat")
		if at.SeatFile, err = configPath(strings.ToLower(name)); err != nil {
			return at, err
		}
	}
	var errSeat, errCA error
	if at.SeatFile, errSeat = filepath.Abs(at.SeatFile); at.CAFile != "" {
		at.CAFile, errCA = filepath.Abs(at.CAFile)
	}
	if err := errors.Join(errSeat, errCA, private.Write(at.SeatFile, []byte(seat+"\n"))); err != nil {
		return at, err
	}
	return at, save(at)
}
