package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewPasskey returns `cellward passkey`.
func NewPasskey() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List your passkeys", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		res, err := s.ListPasskeys(ctx, &cellwardv1.ListPasskeysRequest{})
		if err != nil {
			return err
		}
		return s.Result(res, func(w io.Writer) {
			if len(res.Passkeys) == 0 {
				fmt.Fprintf(w, "No passkeys. Add one at %s/#/house/people.\n", terminal.OneLine(res.Origins[0]))
				return
			}
			rows := [][]string{{"PASSKEY", "LABEL", "HOST", "LAST USED"}}
			for _, k := range res.Passkeys {
				used := "never"
				if k.UsedAt != nil {
					used = command.LocalTime(k.UsedAt)
				}
				rows = append(rows, []string{k.Id, k.Label, k.Host, used})
			}
			terminal.Table(w, rows)
		})
	})
	rm := withSession(&cobra.Command{
		Use: "rm ID", Short: "Remove a passkey of yours, and end the seats that it gave",
		Args: command.Takes("a passkey's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		res, err := s.RemovePasskey(ctx, &cellwardv1.RemovePasskeyRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.Say(res, "The passkey is removed.")
	})
	return command.NewGroup("passkey", "List and remove your passkeys; the page adds them", ls, rm)
}
