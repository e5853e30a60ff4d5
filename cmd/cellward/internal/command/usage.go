// Package command has what the subcommands share: how they print results, read arguments and files,
// and report wrong usage.
package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// A usageError is a command line that makes no sense.
type usageError struct{ error }

// IsUsage reports whether an error is from WrongUsage or Usagef.
func IsUsage(err error) bool {
	_, is := errors.AsType[usageError](err)
	return is
}

// WrongUsage marks an error as one of the command line, for which the exit status is 2.
func WrongUsage(err error) error { return usageError{err} }

// Usagef is WrongUsage of a formatted error.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Takes accepts exactly the named arguments.
func Takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("%s does not take %q", cmd.Name(), args[len(names)])
		}
		return nil
	}
}

// NewGroup returns a command that only holds others.
func NewGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.Name())
	}
	group := &cobra.Command{Use: name, Short: short, RunE: func(*cobra.Command, []string) error {
		return Usagef("%s needs one of %s", name, strings.Join(names, ", "))
	}}
	group.AddCommand(commands...)
	return group
}
