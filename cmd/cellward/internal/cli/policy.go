package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const aPolicy = "a policy's name"

// NewPolicy returns `cellward policy`.
func NewPolicy() *cobra.Command {
	rm := holding(&cobra.Command{
		Use: "rm NAME", Short: "Take a policy away", Args: command.Takes(aPolicy),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemovePolicy(ctx, &cellwardv1.RemovePolicyRequest{Name: args[0]})
	})
	return command.NewGroup("policy", "List, try, set and remove the rules on calls to tools",
		newPolicyLs(), newPolicyTest(), newPolicySet(), rm)
}

func newPolicyLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the policies, and what is used of each limit", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		policies, err := allPages(func(token string) (*cellwardv1.ListPoliciesResponse, error) {
			return s.ListPolicies(ctx, &cellwardv1.ListPoliciesRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListPoliciesResponse).GetPolicies)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListPoliciesResponse{Policies: policies}, func(w io.Writer) {
			if len(policies) == 0 {
				fmt.Fprintln(w, "No policies, so each call has its tool's class. Add some under policies in a manifest.")
				return
			}
			rows := [][]string{{"POLICY", "USED", "RULE"}}
			for _, p := range policies {
				rows = append(rows, []string{p.Name, p.Used, p.Words})
			}
			terminal.Table(w, rows)
		})
	})
}

func newPolicyTest() *cobra.Command {
	var req cellwardv1.TestPolicyRequest
	cmd := withSession(&cobra.Command{
		Use: "test TOOL ARGUMENTS", Short: "Say what a call would need now, and why, without making it",
		Example: `  cellward policy test bank/pay '{"to": "acme", "usd": 12000}' --asker ada`,
		Args:    command.Takes("a tool, such as bank/pay", "its arguments, as JSON in quotes"),
	}, func(ctx context.Context, s Session, args []string) error {
		req.Tool, req.Arguments = args[0], args[1]
		res, err := s.TestPolicy(ctx, &req)
		if err != nil {
			return err
		}
		return s.Result(res, func(w io.Writer) {
			fmt.Fprintln(w, terminal.OneLine(res.Class+": "+res.Words))
			if len(res.Policies) == 0 {
				fmt.Fprintln(w, "No policy is for this tool at that level, so its own class stands.")
				return
			}
			rows := [][]string{{"POLICY", "APPLIES", "WHY"}}
			for _, p := range res.Policies {
				rows = append(rows, []string{p.Name, map[bool]string{true: "yes", false: "no"}[p.Applies], p.Why})
			}
			terminal.Table(w, rows)
		})
	})
	f := cmd.Flags()
	f.StringVar(&req.Asker, "asker", "", "who would ask for it (default: you)")
	f.StringVar(&req.Body, "body", "", "the body that would make it")
	f.StringVar(&req.Scope, "scope", "", "the level of the ask (default: the universe)")
	return cmd
}

func newPolicySet() *cobra.Command {
	var req cellwardv1.SetPolicyRequest
	var limit cellwardv1.PolicyLimit
	cmd := holding(&cobra.Command{
		Use: "set NAME", Short: "Add a policy, or replace the whole of the one of that name",
		Example: "  cellward policy set large --tools bank/pay --when 'args.usd > 10000' --approvers ada,lin --quorum 2",
		Args:    command.Takes(aPolicy),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Name, req.Tools, req.Approvers = args[0], splitAll(req.Tools), splitAll(req.Approvers)
		if proto.Size(&limit) > 0 {
			req.Limit = &limit
		}
		return s.SetPolicy(ctx, &req)
	})
	f := cmd.Flags()
	f.StringSliceVar(&req.Tools, "tools", nil, "the tools that it is for, as SERVER/TOOL or SERVER/*")
	f.StringVar(&req.Scope, "scope", "", "the level within which it applies (default: the universe)")
	f.StringVar(&req.When, "when", "", "the calls that it applies to, as a condition in CEL")
	f.StringVar(&req.Class, "class", "", "routine, consequential (the default), grave or forbidden")
	f.StringSliceVar(&req.Approvers, "approvers", nil, "the people whose Yes it takes")
	f.Uint32Var(&req.Quorum, "quorum", 0, quorumUsage)
	f.BoolVar(&req.FourEyes, "four-eyes", false, "never take the Yes of whoever led to a call")
	f.StringVar(&limit.Sum, "sum", "", "limit the sum of this amount, in CEL")
	f.BoolVar(&limit.Count, "count", false, "limit the number of calls")
	f.StringVar(&limit.By, "by", "", "keep one total for each value of this, in CEL")
	f.Var(span{&limit.Per}, "per", "how far back the limit counts, such as 24h")
	f.StringVar(&limit.AtMost, "at-most", "", "apply to a call that would take the total past this")
	return cmd
}

const quorumUsage = "how many of the approvers must say Yes (default 1)"

func splitAll(lists []string) []string { return command.SplitList(strings.Join(lists, ",")) }

// printReplay says how the past week's calls would have gone under a manifest.
func printReplay(w io.Writer, r *cellwardv1.Replay) {
	calls := fmt.Sprintf("Of the past week's %d calls", r.Calls)
	if r.Partial {
		calls = fmt.Sprintf("Of the past week's newest %d calls", r.Calls)
	}
	if r.Changed == 0 {
		fmt.Fprintf(w, "%s, none would have gone otherwise.\n\n", calls)
		return
	}
	fmt.Fprintf(w, "%s, %d would have gone otherwise:\n", calls, r.Changed)
	rows := [][]string{{"CALLS", "TOOL", "WAS", "WOULD BE", "SUCH AS"}}
	for _, s := range r.Shifts {
		rows = append(rows, []string{fmt.Sprint(s.Calls), s.Tool, s.Was, s.WouldBe, terminal.Shorten(s.Example, 60)})
	}
	terminal.Table(w, rows)
	fmt.Fprintln(w)
}
