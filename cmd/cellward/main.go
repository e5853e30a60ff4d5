// Command cellward runs cells and talks to them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func newRoot() *cobra.Command {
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
		{"Run cells:", []*cobra.Command{newUp(), newServe(), newInit()}},
		{"Use a cell:", []*cobra.Command{newAsk(), newAsks(), newShow(), newStop(), newIntention(), newMark(), newTree(), newStatus(), newFeed(), newLogin(), newPage()}},
		{"Decide holds:", []*cobra.Command{newHolds(), newYes(), newCancel(), newResolve(), newImpact()}},
		{"Give a cell its crew:", []*cobra.Command{newApply(), newDraft(), newExperiment(), newBody(), newMind(), newServer(), newTool()}},
		{"Watch a cell:", []*cobra.Command{newWatch(), newMeasurements(), newThumb(), newGrading()}},
		{"Look after a cell:", []*cobra.Command{newEnroll(), newPerson(), newLevel(), newWebhook(), newAllowance(), newPeer(), newNode(), newSeat(), newRecord(), newBackup(), newRestore()}},
		{"Work without a cell:", []*cobra.Command{newDrill(), newBench(), newWorld(), newCanon(), newVersion()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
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
	fmt.Fprintln(stderr, "cellward:", terminal.Printable(strings.TrimSpace(explain(err))))
	var usage interface{ Usage() bool }
	if !began || errors.As(err, &usage) && usage.Usage() {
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

// explain returns an error's words without gRPC's wrapping.
func explain(err error) string {
	var fromDoor interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &fromDoor) {
		return err.Error()
	}
	words := fromDoor.GRPCStatus().Message()
	switch fromDoor.GRPCStatus().Code() {
	case codes.Unauthenticated:
		words += ": the seat is missing, expired, revoked or of another cell; get one with `cellward login NAME` or `cellward login --secret-file FILE`"
	case codes.Canceled:
		words = "interrupted"
	}
	return strings.Replace(err.Error(), fromDoor.Error(), words, 1)
}
