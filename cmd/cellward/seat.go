package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newSeat() *cobra.Command {
	ls := talks(&cobra.Command{Use: "ls", Short: "List the seats that have not expired", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		seats, err := every(func(token string) (*cellwardv1.ListSeatsResponse, error) {
			return s.ListSeats(ctx, &cellwardv1.ListSeatsRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListSeatsResponse).GetSeats)
		if err != nil {
			return err
		}
		return s.result(&cellwardv1.ListSeatsResponse{Seats: seats}, func(w io.Writer) {
			rows := [][]string{{"SEAT", "PERSON", "ROLE", "SCOPE", "EXPIRES", "LABEL", ""}}
			for _, seat := range seats {
				rows = append(rows, []string{seat.Id, seat.Person, seat.Role, seat.Scope, localTime(seat.ExpiresAt), seat.Label, map[bool]string{true: "revoked"}[seat.Revoked]})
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
	return newGroup("seat", "List and revoke seats, and make tokens for scripts", ls, newSeatToken(), revoke)
}

func newSeatToken() *cobra.Command {
	var req cellwardv1.CreateTokenRequest
	cmd := talks(&cobra.Command{
		Use:     "token",
		Short:   "Make a narrowed token for a script",
		Long:    "Print a token that allows no more than your seat does, and can never say Yes. It is shown this once.",
		Example: "  cellward seat token --label nightly --scope f:ops --grants retrieve > nightly.seat",
		Args:    takes(),
	}, func(ctx context.Context, s session, _ []string) error {
		issued, err := s.CreateToken(ctx, &req)
		if status.Code(err) == codes.PermissionDenied && req.Code == "" {
			return fmt.Errorf("%w: only a person's seat makes a token, within its own scope and grants, and one that outlasts the seat needs --code", err)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(s.cmd.ErrOrStderr(), "Token %s is good at %s until %s.\n", oneLine(issued.Id), oneLine(issued.Scope), localTime(issued.ExpiresAt))
		return s.say(issued, "%s", issued.Token)
	})
	f := cmd.Flags()
	f.StringVar(&req.Label, "label", "", "what it is for, as a name")
	f.StringVar(&req.Scope, "scope", "", "confine it to this level")
	f.StringSliceVar(&req.Grants, "grants", nil, "of retrieve, write and govern (default: retrieve,write)")
	f.Var(span{&req.Life}, "life", "how long it lasts, up to 366d (default: as long as your seat)")
	f.StringVar(&req.Code, "code", "", "your authenticator's code, for a token that outlasts your seat")
	return cmd
}
