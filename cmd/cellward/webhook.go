package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newWebhook() *cobra.Command {
	show := talks(&cobra.Command{Use: "show", Short: "Show the webhook, and how telling it goes", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		hook, err := s.GetWebhook(ctx, &cellwardv1.GetWebhookRequest{})
		if err != nil {
			return err
		}
		return s.result(hook, func(w io.Writer) {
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
			table(w, rows)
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
	}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		return s.SetWebhook(ctx, &cellwardv1.SetWebhookRequest{Url: strings.Join(args, ""), UrlEnv: variable})
	})
	set.Flags().StringVar(&variable, "url-env", "", "the environment variable that has the URL on every node, if the URL is a secret")
	rm := holding(&cobra.Command{Use: "rm", Short: "Tell no webhook of holds", Args: takes()}, func(ctx context.Context, s session, _ []string) (*cellwardv1.Hold, error) {
		return s.SetWebhook(ctx, &cellwardv1.SetWebhookRequest{})
	})
	return newGroup("webhook", "Show, set and remove the webhook that is told of holds", show, set, rm)
}
