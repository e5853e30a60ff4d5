package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/sheet"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewCalls returns `cellward calls`.
func NewCalls() *cobra.Command {
	var (
		req          cellwardv1.ListCallsRequest
		since, until string
		asCSV        bool
		most         uint
	)
	cmd := &cobra.Command{
		Use: "calls", Short: "Search the calls to tools: who asked, who approved, and what came back",
		Long: `Search the calls that were begun outside the cell, routine ones too, newest first.
A time is written as for "cellward record export".`,
		Example: "  cellward calls --tool bank/pay --where 'args.usd > 1000' --since 2030-01-01 --until 2030-02-01 --csv",
		Args:    command.Takes(),
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if asJSON, _ := cmd.Flags().GetBool("json"); asCSV && asJSON {
				return command.Usagef("give --csv or --json, and not both")
			}
			req.Since, err = parseMoment("--since", since, time.Now())
			if err != nil {
				return err
			}
			req.Until, err = parseMoment("--until", until, time.Now())
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Tool, "tool", "", "only calls to SERVER/TOOL, or to SERVER/*")
	f.StringVar(&req.Person, "person", "", "only those that this person asked for or approved")
	f.StringVar(&req.Value, "value", "", "only those with an argument that is this, in any case")
	f.StringVar(&req.Where, "where", "", "only those of which this is true, as a policy's when")
	f.StringVar(&req.Scope, "scope", "", "only those within this level")
	f.StringVar(&since, "since", "", "only those begun at or after this time")
	f.StringVar(&until, "until", "", "only those begun before this time")
	f.UintVar(&most, "limit", 0, "only so many of the newest (default: all)")
	f.BoolVar(&asCSV, "csv", false, "write CSV, for a spreadsheet")
	return withSession(cmd, func(ctx context.Context, s Session, _ []string) error {
		if asCSV {
			return s.writeCalls(ctx, &req, most)
		}
		all := &cellwardv1.ListCallsResponse{}
		err := s.eachCall(ctx, &req, most, func(c *cellwardv1.Call) error {
			all.Calls = append(all.Calls, c)
			return nil
		})
		if err != nil {
			return err
		}
		return s.Result(all, func(w io.Writer) { printCalls(w, all.Calls) })
	})
}

func (s Session) eachCall(
	ctx context.Context, req *cellwardv1.ListCallsRequest, most uint, use func(*cellwardv1.Call) error,
) error {
	req.PageSize = largestPage
	for used := uint(0); ; {
		if most > 0 {
			req.PageSize = int32(min(most-used, largestPage))
		}
		page, err := s.ListCalls(ctx, req)
		if err != nil {
			return err
		}
		for _, c := range page.Calls {
			if err := use(c); err != nil {
				return err
			}
		}
		used += uint(len(page.Calls))
		req.PageToken = page.NextPageToken
		if req.PageToken == "" || most > 0 && used == most {
			return nil
		}
	}
}

func (s Session) writeCalls(ctx context.Context, req *cellwardv1.ListCallsRequest, most uint) error {
	w, err := sheet.NewWriter(s.Cmd.OutOrStdout(), "at", "tool", "arguments", "asked_by", "confirmed_by", "outcome",
		"result", "policies", "body", "scope", "id", "ask_id", "hold_id", "note")
	if err != nil {
		return err
	}
	err = s.eachCall(ctx, req, most, func(c *cellwardv1.Call) error {
		return w.Write(c.At.AsTime().Format(time.RFC3339), c.Tool, c.Arguments, c.AskedBy, strings.Join(c.ConfirmedBy, ", "),
			c.Outcome, c.Result, strings.Join(c.Policies, ", "), c.Body, c.Scope, c.Id, c.AskId, c.HoldId, c.Note)
	})
	if err != nil {
		return err
	}
	return w.Close()
}

func printCalls(w io.Writer, calls []*cellwardv1.Call) {
	if len(calls) == 0 {
		fmt.Fprintln(w, "No such calls.")
		return
	}
	rows := [][]string{{"AT", "TOOL", "ARGUMENTS", "ASKED BY", "APPROVED BY", "OUTCOME", "RESULT"}}
	var notes []string
	for _, c := range calls {
		rows = append(rows, []string{
			command.LocalTime(c.At), c.Tool, terminal.Shorten(c.Arguments, 80), c.AskedBy, strings.Join(c.ConfirmedBy, ", "),
			c.Outcome, terminal.Shorten(c.Result, 60),
		})
		if c.Note != "" {
			notes = append(notes, terminal.OneLine("The call at "+command.LocalTime(c.At)+" is listed since "+c.Note+"."))
		}
	}
	terminal.Table(w, rows)
	for _, note := range notes {
		fmt.Fprintln(w, note)
	}
}
