package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewInvite returns `cellward invite`.
func NewInvite() *cobra.Command {
	var req cellwardv1.InvitePersonRequest
	cmd := &cobra.Command{
		Use:   "invite NAME",
		Short: "Print a one-time link with which a person makes their own passkey",
		Long: `Print a link at which a person makes a passkey, or takes an authenticator, that you never see.
It works once, for three days. Where the cell has another master it holds for that one's Yes,
and for a name that has been enrolled it is grave.`,
		Example: "  cellward invite owner\n  cellward invite ada --scope f:ops",
		Args:    command.Takes("a person's name"),
	}
	flags := newYesFlags(cmd)
	cmd.Flags().StringVar(&req.Scope, "scope", "", "confine the person to this floor or room")
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		req.Name = args[0]
		i, err := s.InvitePerson(ctx, &req)
		if err != nil {
			return err
		}
		// The link is never given twice, so it is printed before anything else can fail.
		if err := s.Result(i, func(w io.Writer) { printInvitation(w, i) }); err != nil || i.HoldId == "" {
			return err
		}
		h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: i.HoldId})
		if err != nil {
			return err
		}
		h, err = flags.give(ctx, s, h)
		if s.JSON {
			return err
		}
		return errors.Join(s.SayHold(ctx, h), err)
	})
}

func printInvitation(w io.Writer, i *cellwardv1.Invitation) {
	fmt.Fprintf(w, "%s\n\nSend this to %s. Whoever accepts it first, by %s, is %[2]s. It is shown this once.\n",
		terminal.OneLine(i.Url), terminal.OneLine(i.Name), command.LocalTime(i.ExpiresAt))
	if i.HoldId != "" {
		fmt.Fprint(w, "It works once this hold is confirmed.\n\n")
	}
}
