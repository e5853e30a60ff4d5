package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewEnroll returns `cellward enroll`.
func NewEnroll() *cobra.Command {
	var req cellwardv1.EnrollPersonRequest
	var secretFile string
	cmd := &cobra.Command{
		Use:   "enroll NAME",
		Short: "Give a person an authenticator",
		Long: `Give a person an authenticator, as a QR code that is shown this once. Where the cell has
another master this holds for that one's Yes, and for a name that has had one it is grave.
The authenticator works once any hold is confirmed.

Proving the cell's secret replaces the owner's lost one, or a master's. That needs no
seat and ends their seats and tokens. For the owner it saves a new seat.`,
		Example: "  cellward enroll owner\n  cellward enroll ada --scope f:ops\n  cellward enroll owner --secret-file " +
			".cellward/one/cell.secret",
		Args: command.Takes("a person's name"),
	}
	where, out, flags := newWhereFlags(cmd), command.NewPrinter(cmd), newYesFlags(cmd)
	cmd.Flags().StringVar(&req.Scope, "scope", "", "confine the person to this floor or room")
	cmd.Flags().StringVar(&secretFile, "secret-file", "",
		"the cell's secret, to replace the owner's or a master's lost authenticator")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		req.Name = args[0]
		if secretFile != "" {
			return replaceAuthenticator(ctx, where, out, &req, secretFile)
		}
		s, err := where.connect(out)
		if err != nil {
			return err
		}
		defer s.Close()
		enrolment, err := s.EnrollPerson(ctx, &req)
		if err != nil {
			return err
		}
		// The secret is never given twice, so it is printed before anything else can fail.
		if err := printEnrolment(where, out, enrolment); err != nil || enrolment.HoldId == "" {
			return err
		}
		h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: enrolment.HoldId})
		if err != nil {
			return err
		}
		h, err = flags.give(ctx, s, h)
		if out.JSON {
			return err
		}
		return errors.Join(s.SayHold(ctx, h), err)
	}
	return cmd
}

func replaceAuthenticator(
	ctx context.Context, where *whereFlags, out *command.Printer, req *cellwardv1.EnrollPersonRequest, secretFile string,
) error {
	at, err := where.resolve()
	if err != nil {
		return err
	}
	secret, err := cell.ReadSecret(secretFile)
	if err != nil {
		return err
	}
	seat, err := loginAsOwner(ctx, at, secretFile)
	if err != nil {
		return err
	}
	c, err := dial(at, seat.Token)
	if err != nil {
		return err
	}
	defer c.Close()
	if req.Proof, err = token.ProveSecret(secret, time.Now()); err != nil {
		return err
	}
	enrolment, err := c.EnrollPerson(ctx, req)
	if status.Code(err) == codes.PermissionDenied {
		return fmt.Errorf("%w: --secret-file is for the owner and the masters; enrol %s again without it", err, req.Name)
	} else if err != nil {
		return err
	}
	if err := printEnrolment(where, out, enrolment); err != nil || enrolment.Name != owner {
		return err
	}
	if seat, err = loginAsOwner(ctx, at, secretFile); err != nil {
		return err
	}
	at.SeatFile = where.seatFile
	if at, err = keepSeat(ctx, at, seat); err == nil {
		fmt.Fprintf(out.Cmd.ErrOrStderr(),
			"Any earlier authenticator has ended, with the owner's seats and tokens. A new seat is in %s.\n", at.SeatFile)
	}
	return err
}

func printEnrolment(where *whereFlags, out *command.Printer, e *cellwardv1.Enrolment) error {
	picture, err := drawQR(e.OtpauthUri, terminal.IsTerminal(out.Cmd.OutOrStdout()))
	if err != nil {
		picture = err.Error() + "\n" // the URI will do
	}
	return out.Result(e, func(w io.Writer) {
		fmt.Fprintf(w, "%s\n%s\n\nScan this with the authenticator app of %s. It is shown this once.\n",
			picture, terminal.OneLine(e.OtpauthUri), terminal.OneLine(e.Name))
		if e.HoldId == "" {
			fmt.Fprintf(w, "Its codes then work, as in `%s`.\n", where.commandForAnother("login", e.Name, "--code", "CODE"))
		} else {
			fmt.Fprint(w, "It works once this hold is confirmed.\n\n")
		}
	})
}
