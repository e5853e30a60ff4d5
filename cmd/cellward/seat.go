package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newSeat() *cobra.Command {
	ls := talks(&cobra.Command{Use: "ls", Short: "List the seats that have not expired", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		all := &cellwardv1.ListSeatsResponse{}
		for more := true; more; more = all.NextPageToken != "" {
			page, err := s.ListSeats(ctx, &cellwardv1.ListSeatsRequest{PageSize: largestPage, PageToken: all.NextPageToken})
			if err != nil {
				return err
			}
			all.Seats, all.NextPageToken = append(all.Seats, page.Seats...), page.NextPageToken
		}
		return s.result(all, func(w io.Writer) {
			rows := [][]string{{"SEAT", "PERSON", "EXPIRES", ""}}
			for _, seat := range all.Seats {
				rows = append(rows, []string{seat.Id, seat.Person, localTime(seat.ExpiresAt), map[bool]string{true: "revoked"}[seat.Revoked]})
			}
			table(w, rows)
		})
	})
	revoke := talks(&cobra.Command{Use: "revoke ID", Short: "End a seat at once, on every node", Args: takes("a seat's id")}, func(ctx context.Context, s session, args []string) error {
		seat, err := s.RevokeSeat(ctx, &cellwardv1.RevokeSeatRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.say(seat, "Seat %s is revoked.", seat.Id)
	})
	return newGroup("seat", "List and revoke seats", ls, revoke)
}
