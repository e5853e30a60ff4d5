package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewWebhook returns `cellward webhook`.
func NewWebhook() *cobra.Command {
	show := withSession(&cobra.Command{
		Use: "show", Short: "Show the webhook, and how telling it goes", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		hook, err := s.GetWebhook(ctx, &cellwardv1.GetWebhookRequest{})
		if err != nil {
			return err
		}
		return s.Result(hook, func(w io.Writer) {
			address := hook.Url
			if hook.UrlEnv != "" {
				address = "the URL in $" + hook.UrlEnv
			}
			if address == "" {
				fmt.Fprintf(w, "No webhook. Name one with `%s`.\n", s.where.command("webhook", "set", "URL"))
				return
			}
			rows := [][]string{{"webhook", address}, {"notices owed", fmt.Sprint(hook.Owed)}}
			if hook.Error != "" {
				rows = append(rows, []string{"last attempt", hook.Error})
			}
			terminal.Table(w, rows)
		})
	})
	var variable string
	set := holding(&cobra.Command{
		Use:   "set URL | --url-env NAME",
		Short: "Name the webhook that is told when a hold opens",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || (strings.TrimSpace(strings.Join(args, "")) == "") == (strings.TrimSpace(variable) == "") {
				return errors.New("webhook set needs either a URL or --url-env")
			}
			return nil
		},
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.SetWebhook(ctx, &cellwardv1.SetWebhookRequest{Url: strings.Join(args, ""), UrlEnv: variable})
	})
	set.Flags().StringVar(&variable, "url-env", "",
		"the environment variable that has the URL on every node, if the URL is a secret")
	rm := holding(&cobra.Command{
		Use: "rm", Short: "Tell no webhook of holds", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		return s.SetWebhook(ctx, &cellwardv1.SetWebhookRequest{})
	})
	return command.NewGroup("webhook", "Show, set and remove the webhook that is told of holds", show, set, rm)
}
