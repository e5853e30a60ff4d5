package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewDraft returns `cellward draft`.
func NewDraft() *cobra.Command {
	return command.NewGroup("draft", "Write agents on the Studio's bench, and put them to work", newDraftPut(),
		newDraftLs(), newDraftShow(), newDraftRm(), newDraftPutToWork())
}

func newDraftPut() *cobra.Command {
	var file, scope string
	cmd := withSession(&cobra.Command{
		Use:   "put -f FILE [WORLD...]",
		Short: "Put a template on the bench, as a draft",
		Long: `Put a template on the bench as the next revision of its draft. Nothing runs. After it, give
the file of each world that it names, unless an earlier revision had the same one.`,
		Example: "  cellward draft put -f runner.yaml worlds/race.json",
		Args: func(*cobra.Command, []string) error {
			if file == "" {
				return command.Usagef("put needs -f and a template, as in `cellward draft put -f greeter.yaml`")
			}
			return nil
		},
	}, func(ctx context.Context, s Session, worlds []string) (err error) {
		req := &cellwardv1.PutDraftRequest{Scope: scope, Files: make(map[string]string)}
		if req.Template, err = readText(file, s.Cmd.InOrStdin()); err != nil {
			return err
		}
		for _, path := range worlds {
			name := filepath.Base(path)
			if _, twice := req.Files[name]; twice {
				return command.Usagef("two of the worlds are named %s; a draft knows each by its name alone", name)
			}
			if req.Files[name], err = readText(path, s.Cmd.InOrStdin()); err != nil {
				return err
			}
		}
		d, err := s.PutDraft(ctx, req)
		if err != nil && file != "-" && command.FaultLine.MatchString(command.Explain(err)) {
			return command.FaultsIn(file, command.Explain(err))
		} else if err != nil {
			return err
		}
		return s.Say(d, "Revision %d of %s is on the bench. Try it with `%s`.",
			d.Revision, d.Name, s.where.command("draft", "put-to-work", d.Name))
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "the template, in YAML or JSON; - is standard input")
	cmd.Flags().StringVar(&scope, "scope", "", "the level of a new agent's draft (default: the seat's own)")
	return cmd
}

// readText returns a file, or given - standard input, as the UTF-8 that a door takes.
func readText(path string, stdin io.Reader) (string, error) {
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		stdin = f
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)),
		command.ManifestBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", path, err)
	case len(text) > command.ManifestBytes:
		return "", fmt.Errorf("%s is larger than %d MiB", path, command.ManifestBytes>>20)
	case !utf8.Valid(text):
		return "", fmt.Errorf("%s must be saved as UTF-8", path)
	}
	return string(text), nil
}

func newDraftLs() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "ls", Short: "List the drafts on the bench", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		drafts, err := allPages(func(token string) (*cellwardv1.ListDraftsResponse, error) {
			return s.ListDrafts(ctx, &cellwardv1.ListDraftsRequest{PageSize: largestPage, PageToken: token})
		}, (*cellwardv1.ListDraftsResponse).GetDrafts)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListDraftsResponse{Drafts: drafts}, func(w io.Writer) {
			rows := [][]string{{"DRAFT", "REVISION", "BY", "LEVEL", "STANDING", "EXPERIMENT"}}
			for _, d := range drafts {
				standing := ""
				if d.StandingVersion != 0 && len(d.DiffersIn) == 0 {
					standing = fmt.Sprintf("version %d, the same", d.StandingVersion)
				} else if d.StandingVersion != 0 {
					standing = fmt.Sprintf("version %d, differs in %s", d.StandingVersion, strings.Join(d.DiffersIn, ", "))
				}
				rows = append(rows, []string{d.Name, strconv.Itoa(int(d.Revision)), d.By, d.Scope, standing, d.ExperimentStatus})
			}
			terminal.Table(w, rows)
		})
	})
}

func newDraftShow() *cobra.Command {
	var revision uint32
	cmd := withSession(&cobra.Command{
		Use: "show NAME", Short: "Print a draft, or a seated agent's template, as put takes it",
		Args: command.Takes("an agent's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		d, err := s.GetDraft(ctx, &cellwardv1.GetDraftRequest{Name: args[0], Revision: revision})
		if err != nil {
			return err
		}
		return s.Result(d, func(w io.Writer) { fmt.Fprint(w, terminal.Printable(d.Template.Text)) })
	})
	cmd.Flags().Uint32Var(&revision, "revision", 0, "an earlier revision (default: the latest)")
	return cmd
}

func newDraftRm() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "rm NAME", Short: "Discard a draft, and any candidate of it that waits to be promoted",
		Args: command.Takes("a draft's name"),
	}, func(ctx context.Context, s Session, args []string) error {
		res, err := s.DiscardDraft(ctx, &cellwardv1.DiscardDraftRequest{Name: args[0]})
		if err != nil {
			return err
		}
		return s.Say(res, "The draft of %s is off the bench.", args[0])
	})
}

func newDraftPutToWork() *cobra.Command {
	var revision uint32
	cmd := holding(&cobra.Command{
		Use: "put-to-work NAME", Short: "Cut a draft as a version, and try it in an experiment",
		Args: command.Takes("a draft's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.PutToWork(ctx, &cellwardv1.PutToWorkRequest{Name: args[0], Revision: revision})
	})
	cmd.Flags().Uint32Var(&revision, "revision", 0, "an earlier revision (default: the latest)")
	return cmd
}
