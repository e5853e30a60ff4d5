package worldcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// outsiderFlags name a player outside this process: a model or a program.
type outsiderFlags struct {
	model    cell.Model
	command  string
	entities []string
	timeout  time.Duration
}

func (f *outsiderFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.model.URL, "mind", "", "let a model at this server's `URL` play")
	flags.StringVar(&f.model.Name, "model", "", "the model that --mind is asked for")
	flags.StringVar(&f.model.API, "mind-api", "",
		"openai, responses or anthropic (default: the one that the URL suggests)")
	flags.StringVar(&f.model.KeyVariable, "mind-key-env", "",
		"the variable that has the mind's key (default: the maker's, such as OPENAI_API_KEY, at its own host)")
	flags.StringVar(&f.command, "agent", "",
		"let a shell `COMMAND` play: it reads a line of JSON for each turn, and writes one; - is this command's own caller")
	flags.StringSliceVar(&f.entities, "entity", nil,
		"the entities that --mind or --agent plays, with --policy playing the rest (default: all)")
	flags.DurationVar(&f.timeout, "turn-timeout", 10*time.Minute,
		"how long --mind or --agent may take over a turn; 0 for no limit")
}

func (f *outsiderFlags) given() bool { return f.model.URL != "" || f.command != "" }

func (f *outsiderFlags) validate(given func(flag string) bool) error {
	switch {
	case given("agent") && strings.TrimSpace(f.command) == "":
		return command.Usagef("--agent needs a command")
	case f.model.URL == "" && (given("mind") || f.model != cell.Model{}):
		return command.Usagef("--model, --mind-api and --mind-key-env go with --mind, the model server's URL")
	case f.model.URL != "" && f.model.Name == "":
		return command.Usagef("--mind needs --model, the model's name at that server")
	case !f.given() && (given("entity") || given("turn-timeout")):
		return command.Usagef("--entity and --turn-timeout go with --mind or --agent")
	}
	return nil
}

// open returns the outsider's agent, and a function to call once the run is over.
func (f *outsiderFlags) open(cmd *cobra.Command, t *world.Template) (agent world.Agent, end func(), err error) {
	if f.command == "" {
		return f.model.Agent(t, func(entity string, why error) {
			line := fmt.Sprintf("warning: %s passes, since the model's answer is no decision: %v", entity, why)
			fmt.Fprintln(cmd.ErrOrStderr(), terminal.Printable(line))
		}), func() {}, nil
	}
	p, err := startProgram(cmd, f.command, t)
	if err != nil {
		return nil, nil, err
	}
	return p.decide, p.end, nil
}

// seat returns an agent that gives the outsider its entities' turns, and the rest to others.
func (f *outsiderFlags) seat(outsider, others world.Agent) world.Agent {
	return func(ctx context.Context, id string, seen *world.Perception, valid []string) (*world.Decision, error) {
		if len(f.entities) > 0 && !slices.Contains(f.entities, id) {
			return others(ctx, id, seen, valid)
		}
		if f.timeout > 0 {
			var cancel context.CancelFunc
			late := fmt.Errorf("no answer within %v (--turn-timeout)", f.timeout)
			ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, late)
			defer cancel()
		}
		d, err := outsider(ctx, id, seen, valid)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return d, err
	}
}

// checkEntities refuses an --entity that is no agent of the world.
func (f *outsiderFlags) checkEntities(w *world.World) error {
	var agents []string
	for e := range w.Entities() {
		if e.Type().Agent {
			agents = append(agents, e.ID())
		}
	}
	for _, id := range f.entities {
		if !slices.Contains(agents, id) {
			return command.Usagef("the world has no agent %q; it has %.400s", id, strings.Join(agents, ", "))
		}
	}
	return nil
}
