package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewExperiment returns `cellward experiment`.
func NewExperiment() *cobra.Command {
	return command.NewGroup("experiment", "See the trials and verdicts of candidates, and runs of the harness",
		newExperimentLs(), newExperimentShow())
}

func newExperimentLs() *cobra.Command {
	req := &cellwardv1.ListExperimentsRequest{}
	cmd := withSession(&cobra.Command{
		Use: "ls", Short: "List experiments and runs of the harness, newest first", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		page, err := s.ListExperiments(ctx, req)
		if err != nil {
			return err
		}
		return s.Result(page, func(w io.Writer) {
			rows := [][]string{{"ID", "AGENT", "VERSION", "STATUS", "TRIALS", "VERDICTS"}}
			for _, e := range page.Experiments {
				var verdicts []string
				for _, v := range e.Verdicts {
					verdicts = append(verdicts, v.Reviewer+" "+v.Verdict)
				}
				rows = append(rows, []string{
					e.Id, e.Body, describeArms(e), e.Status, fmt.Sprintf("%d of %d", e.TrialsEnded, e.TrialsPlanned),
					strings.Join(verdicts, ", "),
				})
			}
			terminal.Table(w, rows)
		})
	})
	cmd.Flags().StringVar(&req.Body, "body", "", "only this agent's")
	cmd.Flags().Int32VarP(&req.PageSize, "limit", "n", 20, "how many")
	return cmd
}

func describeArms(e *cellwardv1.Experiment) string {
	switch {
	case e.Harness:
		return fmt.Sprintf("%d, in the harness", e.CandidateVersion)
	case e.StandingVersion != 0:
		return fmt.Sprintf("%d, beside %d", e.CandidateVersion, e.StandingVersion)
	}
	return strconv.Itoa(int(e.CandidateVersion))
}

func newExperimentShow() *cobra.Command {
	var wait bool
	cmd := withSession(&cobra.Command{
		Use: "show ID|NAME", Short: "Show an experiment, or an agent's latest, with its trials and verdicts",
		Args: command.Takes("an experiment's id, or an agent's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		e, err := s.GetExperiment(ctx, &cellwardv1.GetExperimentRequest{Id: args[0]})
		if status.Code(err) == codes.NotFound {
			page, _ := s.ListExperiments(ctx, &cellwardv1.ListExperimentsRequest{Body: args[0], PageSize: 1})
			if len(page.GetExperiments()) > 0 {
				e, err = s.GetExperiment(ctx, &cellwardv1.GetExperimentRequest{Id: page.Experiments[0].Id})
			}
		}
		if err == nil && wait {
			e, err = s.awaitExperiment(ctx, e)
		}
		if err != nil {
			return err
		}
		return s.Result(e, func(w io.Writer) { printExperiment(w, e) })
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for it to end")
	return cmd
}

func (s Session) awaitExperiment(ctx context.Context, e *cellwardv1.Experiment) (_ *cellwardv1.Experiment, err error) {
	for id := e.Id; e.Status == "running"; {
		e, err = s.GetExperiment(ctx, &cellwardv1.GetExperimentRequest{Id: id, Wait: durationpb.New(30 * time.Second)})
		if err != nil {
			return nil, fmt.Errorf("lost sight of experiment %s, which goes on: %w", id, err)
		}
	}
	return e, nil
}

func printExperiment(w io.Writer, e *cellwardv1.Experiment) {
	terminal.Table(w, [][]string{
		{"experiment", e.Id}, {"agent", e.Body}, {"version", describeArms(e)}, {"at", e.Room}, {"status", e.Status},
	})
	if len(e.Trials) > 0 {
		rows := [][]string{{"TRIAL", "ARM", "OUTCOME", "ASK OR WORLD", "WITHHELD"}}
		for _, t := range e.Trials {
			name, outcome := terminal.Shorten(t.Name, 40), t.Outcome
			if t.Seed != nil {
				name += fmt.Sprintf(", seed %d", *t.Seed)
			}
			if t.Score != nil {
				outcome = strconv.FormatFloat(*t.Score, 'g', 6, 64)
			}
			rows = append(rows, []string{name, t.Arm, cmp.Or(outcome, "-"), t.AskId, strings.Join(t.Withheld, ", ")})
		}
		fmt.Fprintln(w)
		terminal.Table(w, rows)
	}
	if e.Summary != "" {
		fmt.Fprintf(w, "\n%s\n", terminal.Printable(e.Summary))
	}
}
