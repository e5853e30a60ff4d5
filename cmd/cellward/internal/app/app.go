// Package app is the cellward command: the tree of its subcommands, and how a run becomes an exit status.
// Its tests are those that need the whole binary.
package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/bench"
	"github.com/cellward/cellward/cmd/cellward/internal/cli"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/drill"
	"github.com/cellward/cellward/cmd/cellward/internal/serve"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/cmd/cellward/internal/up"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command line of this process, and exits. release is the version of a released build, or "".
func Main(release string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, buildVersion(release), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func newRoot(version string) *cobra.Command {
	root := &cobra.Command{
		Use:           "cellward",
		Short:         "Run AI agents under law",
		Long:          "Cellward runs AI agents under law. Start with `cellward up`.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run cells:", []*cobra.Command{up.NewCommand(), serve.NewCommand(version), cli.NewInit(), serve.NewRelayCommand()}},
		{"Use a cell:", []*cobra.Command{
			cli.NewAsk(), cli.NewAsks(), cli.NewShow(), cli.NewStop(), cli.NewIntention(), cli.NewMark(),
			cli.NewTree(), cli.NewStatus(), cli.NewFeed(), cli.NewLogin(), cli.NewPage(),
		}},
		{"Decide holds:", []*cobra.Command{cli.NewHolds(), cli.NewYes(), cli.NewCancel(), cli.NewResolve(), cli.NewImpact()}},
		{"Give a cell its crew:", []*cobra.Command{
			cli.NewApply(), cli.NewDraft(), cli.NewExperiment(), cli.NewBody(), cli.NewMind(), cli.NewServer(), cli.NewTool(),
			cli.NewPolicy(),
		}},
		{"Serve tools to other agents:", []*cobra.Command{cli.NewToolset(), cli.NewMCP()}},
		{"Watch a cell:", []*cobra.Command{cli.NewWatch(), cli.NewMeasurements(), cli.NewThumb(), cli.NewGrading()}},
		{"Look after a cell:", []*cobra.Command{
			cli.NewInvite(), cli.NewEnroll(), cli.NewPerson(), cli.NewPasskey(), cli.NewSignIn(),
			cli.NewLevel(), cli.NewWebhook(), cli.NewAllowance(), cli.NewPeer(),
			cli.NewNode(), cli.NewSeat(), cli.NewNotifier(), cli.NewCalls(), cli.NewRecord(), cli.NewBackup(), cli.NewRestore(),
			cli.NewSecret(), cli.NewKey(), cli.NewErase(),
		}},
		{"Work without a cell:", []*cobra.Command{
			drill.NewCommand(), bench.NewCommand(), cli.NewWorld(), cli.NewCanon(), newVersion(version),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot(version)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever fails before a command's own code runs is wrong usage.
	began := false
	walk(root, func(cmd *cobra.Command) {
		if work := cmd.RunE; work != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				began = true
				return work(cmd, args)
			}
		}
	})

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(stderr, "cellward:", terminal.Printable(strings.TrimSpace(command.Explain(err))))
	if !began || command.IsUsage(err) {
		fmt.Fprintf(stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}
