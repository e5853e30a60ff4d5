package worldcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

func newLint() *cobra.Command {
	var strict, asJSON bool
	cmd := &cobra.Command{
		Use:   "lint FILE",
		Short: "List every fault in a template, with its JSON path and a hint",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := world.ReadTemplate(args[0])
			if err != nil {
				return err
			}
			issues := append([]world.Issue{}, world.Kernel{}.Lint(text)...)
			errs := 0
			for _, issue := range issues {
				if issue.Severity == "error" {
					errs++
				}
			}
			ok := errs == 0 && (!strict || len(issues) == 0)
			verdict := fmt.Sprintf("%s: %s, %s", args[0], plural(errs, "error"), plural(len(issues)-errs, "warning"))

			out := cmd.OutOrStdout()
			if asJSON {
				err = printJSON(out, map[string]any{"ok": ok, "issues": issues})
			} else {
				for _, issue := range issues {
					fmt.Fprintf(out, "%s: %s\n", issue.Severity, terminal.Printable(issue.String()))
				}
				if ok {
					_, err = fmt.Fprintln(out, verdict)
				}
			}
			if !ok {
				return errors.New(verdict)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	addJSONFlag(cmd, &asJSON)
	return cmd
}
