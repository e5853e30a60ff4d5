package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// keepSeated renews a cell's owner.seat when it is old, and when it has been ended,
// as enrolling the owner again does.
func keepSeated(ctx context.Context, c *local.Cell, out *printer) {
	for {
		awaitUnseating(ctx, c, out)
		if _, err := c.Login(ctx); ctx.Err() != nil {
			return
		} else if err != nil {
			fmt.Fprintln(out.cmd.ErrOrStderr(), terminal.Printable(explain(err)))
			time.Sleep(time.Minute)
		}
	}
}

// awaitUnseating returns when the feed refuses a cell's owner.seat, or that is due for renewal.
func awaitUnseating(ctx context.Context, c *local.Cell, out *printer) {
	ctx, cancel := context.WithTimeout(ctx, seatRenewal)
	defer cancel()
	s, err := seated(c, out)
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

func saveHouse(house *local.House) error {
	var cells []savedCell
	for _, c := range house.Cells {
		seatFile, err := filepath.Abs(c.SeatFile())
		if err != nil {
			return err
		}
		cells = append(cells, savedCell{Name: c.Name, URLs: c.URLs(), SeatFile: seatFile})
	}
	return save(cells...)
}
