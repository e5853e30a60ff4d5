package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newShow() *cobra.Command {
	return talks(&cobra.Command{Use: "show ID", Short: "Show an ask with its journey and its reply, or a hold", Args: takes("an ask's id, or a hold's")}, func(ctx context.Context, s session, args []string) error {
		a, err := s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: args[0]})
		if status.Code(err) == codes.NotFound {
			h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: args[0]})
			if status.Code(err) == codes.NotFound {
				return fmt.Errorf("there is no ask or hold %q in this cell", args[0])
			} else if err != nil {
				return err
			}
			return s.sayHold(ctx, h)
		} else if err != nil {
			return err
		}
		var h *cellwardv1.Hold
		if a.HoldId != "" && !s.json {
			// A hold may lie at a level that this seat does not see.
			if h, err = s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: a.HoldId}); err != nil && status.Code(err) != codes.NotFound {
				return err
			}
		}
		return s.result(a, func(w io.Writer) {
			if printAsk(w, a); h != nil {
				fmt.Fprintln(w)
				s.printHold(w, h)
			}
		})
	})
}

func printAsk(w io.Writer, a *cellwardv1.Ask) {
	table(w, slices.DeleteFunc([][]string{
		{"id", a.Id}, {"status", a.Status}, {"kind", a.Kind}, {"target", a.Target},
		{"scope", a.Scope}, {"asked by", a.AskedBy}, {"through", strings.Join(a.Through, ", ")}, {"asked at", localTime(a.AskedAt)}, {"served by", a.ServedBy},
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
