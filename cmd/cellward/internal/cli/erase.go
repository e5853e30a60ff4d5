package cli

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	// erasureWait is how long `erase --yes` waits to say how the erasure went.
	erasureWait = time.Minute
	// erasedBytes is more than the cell takes, so that it is the cell that says so.
	erasedBytes = 4096
)

// NewErase returns `cellward erase`.
func NewErase() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase WORDS",
		Short: "Erase some words from all that the cell keeps",
		Long: `Erase some words, in any case, from asks, replies, hops, notes, holds, calls, markers and intentions,
and from every node's files. It is grave: cellward impact shows what would go.
Give - to read them from standard input, which keeps them out of your shell's history.`,
		Example: `  cellward erase "12 Elm Street"`,
		Args:    cobra.MinimumNArgs(1),
	}
	flags := newYesFlags(cmd)
	return withSession(cmd, func(ctx context.Context, s Session, args []string) error {
		words := strings.Join(args, " ")
		if words == "-" {
			typed, err := io.ReadAll(io.LimitReader(s.Cmd.InOrStdin(), erasedBytes))
			if err != nil {
				return err
			}
			words = string(typed)
		}
		h, err := s.CreateErasure(ctx, &cellwardv1.CreateErasureRequest{Words: words})
		if err != nil {
			return err
		}
		h, refusal := flags.give(ctx, s, h)
		if h.Status == holdConfirmed {
			waiting, cancel := context.WithTimeout(ctx, erasureWait)
			defer cancel()
			_, _ = s.Follow(waiting, &cellwardv1.Ask{Id: h.AskId}, nil) // the hold says how to see it later
		}
		return cmp.Or(s.SayHold(ctx, h), refusal)
	})
}
