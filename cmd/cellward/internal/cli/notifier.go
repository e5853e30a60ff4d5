package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const aNotifier = "a notifier's name"

// NewNotifier returns `cellward notifier`.
func NewNotifier() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List the notifiers, and how telling each goes", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		res, err := s.ListNotifiers(ctx, &cellwardv1.ListNotifiersRequest{})
		if err != nil {
			return err
		}
		return s.Result(res, func(w io.Writer) {
			if len(res.Notifiers) == 0 {
				fmt.Fprintln(w, "No notifiers. Add one with `cellward notifier set`, or under notifiers in a manifest.")
				return
			}
			rows := [][]string{{"NOTIFIER", "OWED", "WHAT", "LAST FAILURE"}}
			for _, n := range res.Notifiers {
				rows = append(rows, []string{n.Name, fmt.Sprint(n.Owed), n.Words, n.Error})
			}
			terminal.Table(w, rows)
		})
	})
	rm := holding(&cobra.Command{
		Use: "rm NAME", Short: "Take a notifier away", Args: command.Takes(aNotifier),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemoveNotifier(ctx, &cellwardv1.RemoveNotifierRequest{Name: args[0]})
	})
	return command.NewGroup("notifier", "List, set and remove what tells approvers of holds", ls, newNotifierSet(), rm)
}

func newNotifierSet() *cobra.Command {
	var req cellwardv1.SetNotifierRequest
	cmd := holding(&cobra.Command{
		Use:   "set NAME slack|teams|mail|webhook URL",
		Short: "Add a notifier, or replace the whole of the one of that name",
		Example: `  cellward notifier set finance slack '$FINANCE_SLACK' --policies large
  cellward notifier set desk mail smtp://mail.example --from cell@example.com --to ap@example.com`,
		Args: command.Takes(aNotifier, "its kind", "its URL, or '$VARIABLE' for a variable that has it"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Name, req.Kind, req.Url = args[0], args[1], args[2]
		if variable, ok := strings.CutPrefix(req.Url, "$"); ok {
			req.Url, req.UrlEnv = "", variable
		}
		req.Policies, req.Events, req.To = splitAll(req.Policies), splitAll(req.Events), splitAll(req.To)
		return s.SetNotifier(ctx, &req)
	})
	f := cmd.Flags()
	f.StringVar(&req.Scope, "scope", "", "only holds within this level")
	f.StringSliceVar(&req.Policies, "policies", nil, "only holds that one of these policies made")
	f.StringSliceVar(&req.Events, "events", nil, "only some of opened, expiring, decided and unknown")
	f.BoolVar(&req.Arguments, "arguments", false, "send each hold's arguments too")
	f.StringVar(&req.From, "from", "", "the sender of mail")
	f.StringSliceVar(&req.To, "to", nil, "its recipients")
	f.StringVar(&req.Username, "username", "", "the login at the mail server")
	f.StringVar(&req.PasswordEnv, "password-env", "", "the nodes' variable that has its password")
	return cmd
}
