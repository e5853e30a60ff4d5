package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// NewInit returns `cellward init`.
func NewInit() *cobra.Command {
	var secretFile string
	var alone bool
	cmd := &cobra.Command{
		Use:   "init HOST:PORT --secret-file FILE",
		Short: "Have a waiting node found its cell",
		Long: `Have the node at a cluster address found its cell; the other nodes then join it.
This is refused if that node, or one on its --join list, already belongs to a cell, or if
half of the nodes or more do not answer, since those might.`,
		Args: command.Takes("a node's cluster address"),
	}
	out := command.NewPrinter(cmd)
	cmd.Flags().StringVar(&secretFile, "secret-file", "", "the secret that the nodes were started with")
	cmd.Flags().BoolVar(&alone, "alone", false, "found it though most nodes do not answer, since they have never run")
	_ = cmd.MarkFlagRequired("secret-file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, _, err := net.SplitHostPort(args[0]); err != nil {
			return command.Usagef("%q is not HOST:PORT; give the address that the node has as --cluster", args[0])
		}
		name, silent, err := initCell(cmd.Context(), args[0], secretFile, alone)
		if err != nil {
			return err
		}
		if len(silent) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "No node answered at %s. Each will join when it starts, from an empty directory.\n",
				terminal.Printable(strings.Join(silent, ", ")))
		}
		return out.Say(map[string]string{"cell": name}, "Cell %s is founded. Take a seat with `%s`.",
			name, terminal.Pasteable("login", "--secret-file", secretFile))
	}
	return cmd
}

// initCell gives a node that was started a moment ago the time to listen.
func initCell(ctx context.Context, addr, secretFile string, alone bool) (name string, silent []string, err error) {
	found := cell.Init
	if alone {
		found = cell.InitAlone
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(patience / 60) {
		name, silent, err = found(ctx, addr, secretFile)
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return name, silent, err
		}
		if time.Now().After(deadline) {
			return "", nil,
				fmt.Errorf("no node listens at %s; start it with `cellward serve`, and give its --cluster address here", addr)
		}
	}
}
