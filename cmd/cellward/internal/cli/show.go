package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewShow returns `cellward show`.
func NewShow() *cobra.Command {
	var withHops bool
	cmd := withSession(&cobra.Command{
		Use: "show ID", Short: "Show an ask with its journey, its reply, its time and its cost, or a hold",
		Args: command.Takes("an ask's id, or a hold's"),
	}, func(ctx context.Context, s Session, args []string) error {
		a, err := s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: args[0]})
		if status.Code(err) == codes.NotFound {
			h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: args[0]})
			if status.Code(err) == codes.NotFound {
				return fmt.Errorf("there is no ask or hold %q in this cell", args[0])
			} else if err != nil {
				return err
			} else if !withHops {
				return s.SayHold(ctx, h)
			} else if a, err = s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: h.AskId}); err != nil {
				return err
			}
		} else if err != nil {
			return err
		}
		var h *cellwardv1.Hold
		if a.HoldId != "" && !s.JSON {
			// A hold may lie at a level that this seat does not see.
			h, err = s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: a.HoldId})
			if err != nil && status.Code(err) != codes.NotFound {
				return err
			}
		}
		var result any = a
		var hops []*cellwardv1.Hop
		if withHops || !s.JSON {
			if hops, err = s.hops(ctx, a.Id); err != nil {
				return err
			}
		}
		if withHops {
			result = &cellwardv1.ListHopsResponse{Hops: hops}
		}
		return s.Result(result, func(w io.Writer) {
			printAsk(w, a)
			printTime(w, a, hops)
			if withHops {
				for _, hop := range hops {
					printHop(w, hop)
				}
			}
			if h != nil {
				fmt.Fprintln(w)
				s.printHold(w, h)
			}
		})
	})
	cmd.Flags().BoolVar(&withHops, "hops", false,
		"show each model answer and tool result that was kept; with --json, only those")
	return cmd
}

func (s Session) hops(ctx context.Context, id string) ([]*cellwardv1.Hop, error) {
	return allPages(func(token string) (*cellwardv1.ListHopsResponse, error) {
		return s.ListHops(ctx, &cellwardv1.ListHopsRequest{AskId: id, PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListHopsResponse).GetHops)
}

func printHop(w io.Writer, hop *cellwardv1.Hop) {
	title, lines := fmt.Sprintf("hop %d: %s", hop.N, hop.Kind), []string{hop.Text}
	for _, call := range hop.Calls {
		if hop.Kind == "result" {
			title += " of " + call.Tool
		} else {
			lines = append(lines, verbatim("→ "+call.Tool+" "+call.Arguments))
		}
	}
	title += " " + hop.Key
	if hop.Node != "" {
		title += "at node " + hop.Node
	}
	if hop.Unknown {
		title += " (outcome unknown)"
	} else if hop.IsError {
		title += " (an error)"
	}
	printBlock(w, title, strings.TrimLeft(strings.Join(lines, "\n"), "\n"))
}

func printBlock(w io.Writer, title, text string) {
	fmt.Fprintf(w, "\n%s\n  %s\n", terminal.OneLine(title), strings.ReplaceAll(terminal.Printable(text), "\n", "\n  "))
}

func printAsk(w io.Writer, a *cellwardv1.Ask) {
	terminal.Table(w, slices.DeleteFunc([][]string{
		{"id", a.Id}, {"status", a.Status}, {"kind", a.Kind}, {"target", a.Target},
		{"scope", a.Scope}, {"asked by", a.AskedBy}, {"through", strings.Join(a.Through, ", ")},
		{"asked at", command.LocalTime(a.AskedAt)}, {"served by", a.ServedBy},
		{"marker", a.Marker}, {"parent", a.Parent}, {"spent", describeSpend(a.Spend)},
		{"its peer spent", describeSpend(a.PeerSpend)},
	}, func(row []string) bool { return row[1] == "" }))
	printBlock(w, "text", a.Text)
	var journey []string
	for _, step := range a.Journey {
		journey = append(journey, step.At.AsTime().Local().Format("15:04:05.000")+"  "+terminal.OneLine(step.Words))
	}
	printBlock(w, "journey", strings.Join(journey, "\n"))
	var acts []string
	for _, act := range a.Acts {
		acts = append(acts, describeAct(act))
	}
	if len(acts) > 0 {
		printBlock(w, "acts", strings.Join(acts, "\n"))
	}
	if a.Reply != "" {
		printBlock(w, "reply", a.Reply)
	} else if a.Draft != "" {
		printBlock(w, "draft", a.Draft)
	}
}

func describeAct(act *cellwardv1.Act) string {
	words := act.Act
	if act.Cell != nil {
		words += " in cell " + *act.Cell
	}
	if act.HoldId != "" {
		words += " (hold " + act.HoldId + ")"
	}
	return terminal.OneLine(words + ": " + act.Outcome)
}
