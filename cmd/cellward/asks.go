package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newAsks() *cobra.Command {
	var req cellwardv1.ListAsksRequest
	var limit uint
	cmd := talks(&cobra.Command{Use: "asks", Short: "List asks, newest first", Args: takes()}, func(ctx context.Context, s session, _ []string) (err error) {
		all := &cellwardv1.ListAsksResponse{}
		all.Asks, all.NextPageToken, err = first(limit, func(size int32, token string) (*cellwardv1.ListAsksResponse, error) {
			req.PageSize, req.PageToken = size, token
			return s.ListAsks(ctx, &req)
		}, (*cellwardv1.ListAsksResponse).GetAsks)
		if err != nil {
			return err
		}
		defer mentionRest(s.cmd, all.NextPageToken)
		return s.result(all, func(w io.Writer) { printAsks(w, all.Asks) })
	})
	cmd.Flags().StringVar(&req.Status, "status", "", "only asks with this status, such as parked")
	cmd.Flags().StringVar(&req.Scope, "scope", "", "only asks within this scope")
	cmd.Flags().UintVar(&limit, "limit", 100, "list at most this many; 0 lists all")
	return cmd
}

func printAsks(w io.Writer, asks []*cellwardv1.Ask) {
	if len(asks) == 0 {
		fmt.Fprintln(w, "No asks.")
		return
	}
	rows := [][]string{{"ID", "ASKED", "BY", "STATUS", "TEXT"}}
	for _, a := range asks {
		rows = append(rows, []string{a.Id, localTime(a.AskedAt), a.AskedBy, a.Status, shorten(a.Text, 56)})
	}
	table(w, rows)
}
