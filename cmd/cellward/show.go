package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newShow() *cobra.Command {
	return talks(&cobra.Command{Use: "show ID", Short: "Show an ask, its journey and its reply", Args: takes("an ask's id")}, func(ctx context.Context, s session, args []string) error {
		a, err := s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.result(a, func(w io.Writer) { printAsk(w, a) })
	})
}

func printAsk(w io.Writer, a *cellwardv1.Ask) {
	table(w, slices.DeleteFunc([][]string{
		{"id", a.Id}, {"status", a.Status}, {"kind", a.Kind}, {"target", a.Target},
		{"asked by", a.AskedBy}, {"asked at", localTime(a.AskedAt)}, {"served by", a.ServedBy},
		{"marker", a.Marker}, {"parent", a.Parent},
	}, func(row []string) bool { return row[1] == "" }))
	block := func(title, text string) {
		fmt.Fprintf(w, "\n%s\n  %s\n", title, strings.ReplaceAll(printable(text), "\n", "\n  "))
	}
	block("text", a.Text)
	var journey []string
	for _, step := range a.Journey {
		journey = append(journey, step.At.AsTime().Local().Format("15:04:05.000")+"  "+oneLine(step.Words))
	}
	block("journey", strings.Join(journey, "\n"))
	if a.Reply != "" {
		block("reply", a.Reply)
	}
}
