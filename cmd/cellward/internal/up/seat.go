package up

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/cli"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// renewSeat renews a cell's owner.seat when it is old, and when it has been ended,
// as enrolling the owner again does.
func renewSeat(ctx context.Context, c *local.Cell, out *command.Printer) {
	for {
		awaitSeatEnd(ctx, c, out)
		if _, err := c.Login(ctx); ctx.Err() != nil {
			return
		} else if err != nil {
			fmt.Fprintln(out.Cmd.ErrOrStderr(), terminal.Printable(command.Explain(err)))
			time.Sleep(time.Minute)
		}
	}
}

// awaitSeatEnd returns when the feed refuses a cell's owner.seat, or that is due for renewal.
func awaitSeatEnd(ctx context.Context, c *local.Cell, out *command.Printer) {
	ctx, cancel := context.WithTimeout(ctx, seatRenewal)
	defer cancel()
	s, err := ownerSession(c, out)
	if err != nil {
		return
	}
	defer s.Close()
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		for _, err := range s.Notices(ctx, nil) {
			if status.Code(err) == codes.Unauthenticated {
				return
			}
		}
	}
}

func saveCells(deployment *local.Deployment) error {
	var cells []cli.SavedCell
	for _, c := range deployment.Cells {
		seatFile, err := filepath.Abs(c.SeatFile())
		if err != nil {
			return err
		}
		cells = append(cells, cli.SavedCell{Name: c.Name, URLs: c.URLs(), SeatFile: seatFile})
	}
	return cli.Save(cells...)
}
