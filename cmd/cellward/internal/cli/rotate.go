package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	// deliveryWait is how long `secret rotate` waits for every node to have the new secret.
	deliveryWait = 10 * time.Second
	deliveryLook = 200 * time.Millisecond
)

// NewKey returns `cellward key`.
func NewKey() *cobra.Command {
	var stolen bool
	rotate := holding(&cobra.Command{
		Use:   "rotate",
		Short: "Give the cell a new key, which the old one signs",
		Long: `Give the cell a new key, and so a new DID. Peers, pinned bodies and record verify follow from the old one.
With --stolen they do not: each peer runs peer accept, and every seat and token ends.`,
		Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		return s.RotateKey(ctx, &cellwardv1.RotateKeyRequest{Stolen: stolen})
	})
	rotate.Flags().BoolVar(&stolen, "stolen", false, "someone else may have the old key")
	return command.NewGroup("key", "Replace the cell's key", rotate)
}

// NewSecret returns `cellward secret`.
func NewSecret() *cobra.Command {
	show := withSession(&cobra.Command{
		Use: "status", Short: "Say which secret each node has", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		r, err := s.GetRotation(ctx, &cellwardv1.GetRotationRequest{})
		if err != nil {
			return err
		}
		return s.Result(r, func(w io.Writer) { printRotation(w, r) })
	})
	return command.NewGroup("secret", "Replace the cell's secret", newSecretRotate(), show)
}

func newSecretRotate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate FILE",
		Short: "Change the cell to the secret in a file, which is made if it does not exist",
		Long: `Change the cell to a new secret, as its owner. After the Yes, each node writes it to its secret file.
Either secret serves until all have. Run the command again to go on from wherever it stopped.`,
		Args: command.Takes("a file for the new secret"),
	}
	flags := newYesFlags(cmd)
	byHand := cmd.Flags().Bool("by-hand", false, "never send the secret: you put it in each node's secret file")
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		next, err := readOrMakeSecret(args[0])
		if err != nil {
			return err
		}
		r, err := s.GetRotation(ctx, &cellwardv1.GetRotationRequest{})
		if status.Code(err) == codes.Unauthenticated { // as it is once the rotation is over
			return s.reseat(ctx, next, err)
		} else if err != nil {
			return err
		}
		if r.Fingerprint == next.Fingerprint() && !r.UnderWay {
			return s.Result(r, func(w io.Writer) { printRotation(w, r) })
		}
		if r.Fingerprint != next.Fingerprint() {
			h, err := s.RotateSecret(ctx,
				&cellwardv1.RotateSecretRequest{Fingerprint: next.Fingerprint(), Recipient: next.Recipient()})
			if status.Code(err) == codes.PermissionDenied {
				return fmt.Errorf("%w: only the owner may; log in with --secret-file", err)
			} else if err != nil {
				return err
			}
			h, refusal := flags.give(ctx, s, h)
			if h.Status != holdConfirmed {
				fmt.Fprintln(s.Cmd.ErrOrStderr(), "Run this command again once the hold has its Yes.")
				return cmp.Or(s.SayHold(ctx, h), refusal)
			}
		}
		return s.deliver(ctx, next, *byHand)
	})
}

func readOrMakeSecret(path string) (did.Secret, error) {
	secret, err := cell.ReadSecret(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	secret = did.NewSecret()
	return secret, atomicfile.CreatePrivate(path, secret.Text())
}

// deliver sees a rotation that has its Yes to the end, or says what it waits for.
func (s Session) deliver(ctx context.Context, next did.Secret, byHand bool) error {
	for deadline := time.Now().Add(deliveryWait); ; time.Sleep(deliveryLook) {
		r, err := s.GetRotation(ctx, &cellwardv1.GetRotationRequest{})
		if err == nil && r.UnderWay && !byHand {
			r, err = s.DeliverSecret(ctx, &cellwardv1.DeliverSecretRequest{Secret: string(next.Text())})
		}
		switch {
		case status.Code(err) == codes.Unauthenticated:
			return s.reseat(ctx, next, err)
		case err != nil:
			return err
		case !r.UnderWay: // it ended while this call was in flight, and so did the seat
			return s.reseat(ctx, next, errors.New("the rotation is over; log in with the cell's secret"))
		case byHand && allKnow(r):
			return s.Result(r, func(w io.Writer) {
				printRotation(w, r)
				fmt.Fprintln(w, "Now put the new secret in each node's secret file. None needs a restart.")
			})
		case time.Now().After(deadline):
			err := s.Result(r, func(w io.Writer) { printRotation(w, r) })
			return cmp.Or(err, errors.New("the old secret still serves; see to those nodes, and run this again"))
		}
	}
}

func allKnow(r *cellwardv1.Rotation) bool {
	return !slices.ContainsFunc(r.Nodes, func(n *cellwardv1.NodeSecret) bool { return !n.Knows })
}

// reseat takes the owner's seat with the new secret, in place of one that the rotation has ended.
func (s Session) reseat(ctx context.Context, next did.Secret, unseated error) error {
	at, err := s.where.resolve()
	if err != nil {
		return err
	}
	c, err := dial(at, "")
	if err != nil {
		return err
	}
	defer c.Close()
	seat, err := c.Login(ctx, next)
	if err != nil {
		return unseated
	}
	if s.claims.name != owner {
		at.SeatFile = ""
	}
	at, err = keepSeat(ctx, at, seat)
	if err != nil {
		return err
	}
	seated, err := dial(at, seat.Token)
	if err != nil {
		return err
	}
	defer seated.Close()
	r, err := seated.GetRotation(ctx, &cellwardv1.GetRotationRequest{})
	if err != nil {
		return err
	}
	return s.Result(r, func(w io.Writer) {
		printRotation(w, r)
		fmt.Fprintf(w, "The owner's new seat is in %s. Enrol an authenticator again with `%s`.\n",
			terminal.OneLine(at.SeatFile), s.where.command("enroll", owner))
		fmt.Fprintf(w, "Whoever has the old secret and a backup has the cell's key: if anyone might, run `%s`.\n",
			s.where.command("key", "rotate", "--stolen"))
	})
}

func printRotation(w io.Writer, r *cellwardv1.Rotation) {
	if !r.UnderWay {
		fmt.Fprintf(w, "The cell has one secret, whose fingerprint begins %.8s.\n", r.Fingerprint)
		return
	}
	fmt.Fprintf(w, "The cell is changing to the secret whose fingerprint begins %.8s.\n", r.Fingerprint)
	rows := [][]string{{"NODE", "SECRET"}}
	for _, n := range r.Nodes {
		rows = append(rows, []string{n.Node, describeSecret(n, r.Fingerprint)})
	}
	terminal.Table(w, rows)
}

func describeSecret(n *cellwardv1.NodeSecret, wanted string) string {
	switch {
	case n.Fingerprint == wanted:
		return "has the new one"
	case n.Fingerprint == "":
		return "does not answer: start it, or remove it"
	case !n.Knows:
		return "has not heard of the new one yet"
	case n.Fault != "":
		return "needs the new one put in its secret file: " + n.Fault
	}
	return "has the old one"
}
