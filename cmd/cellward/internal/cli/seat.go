package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewSeat returns `cellward seat`.
func NewSeat() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List the seats that have not expired", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		seats, err := allPages(func(token string) (*cellwardv1.ListSeatsResponse, error) {
			return s.ListSeats(ctx, &cellwardv1.ListSeatsRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListSeatsResponse).GetSeats)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListSeatsResponse{Seats: seats}, func(w io.Writer) {
			rows := [][]string{{"SEAT", "PERSON", "ROLE", "SCOPE", "EXPIRES", "LABEL", ""}}
			for _, seat := range seats {
				rows = append(rows, []string{
					seat.Id, seat.Person, seat.Role, seat.Scope, command.LocalTime(seat.ExpiresAt),
					seat.Label, map[bool]string{true: "revoked"}[seat.Revoked],
				})
			}
			terminal.Table(w, rows)
		})
	})
	revoke := withSession(&cobra.Command{
		Use: "revoke ID", Short: "End a seat at once, on every node", Args: command.Takes("a seat's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		seat, err := s.RevokeSeat(ctx, &cellwardv1.RevokeSeatRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.Say(seat, "Seat %s is revoked.", seat.Id)
	})
	return command.NewGroup("seat", "List and revoke seats, and make tokens for scripts", ls, newSeatToken(), revoke)
}

func newSeatToken() *cobra.Command {
	var req cellwardv1.CreateTokenRequest
	cmd := withSession(&cobra.Command{
		Use:     "token",
		Short:   "Make a narrowed token for a script",
		Long:    "Print a token that allows no more than your seat does, and can never say Yes. It is shown this once.",
		Example: "  cellward seat token --label nightly --scope f:ops --grants retrieve > nightly.seat",
		Args:    command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		issued, err := s.CreateToken(ctx, &req)
		if status.Code(err) == codes.PermissionDenied && req.Code == "" {
			return fmt.Errorf("%w: only a person's seat makes a token, within its own scope and grants, "+
				"and one that outlasts the seat needs --code", err)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(s.Cmd.ErrOrStderr(), "Token %s is good at %s until %s.\n",
			terminal.OneLine(issued.Id), terminal.OneLine(issued.Scope), command.LocalTime(issued.ExpiresAt))
		return s.Say(issued, "%s", issued.Token)
	})
	f := cmd.Flags()
	f.StringVar(&req.Label, "label", "", "what it is for, as a name")
	f.StringVar(&req.Scope, "scope", "", "confine it to this level")
	f.StringSliceVar(&req.Grants, "grants", nil, "of retrieve, write and govern (default: retrieve,write)")
	f.Var(span{&req.Life}, "life", "how long it lasts, up to 366d (default: as long as your seat)")
	f.StringVar(&req.Code, "code", "", "your authenticator's code, for a token that outlasts your seat")
	return cmd
}
