package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

type runFlags struct {
	seed                     int64
	maxRounds, steps         int
	policy, script, seeds    string
	record, snapshot, resume string
	plot                     string
	vars                     []string
	events, strict, json     bool
	outsider                 outsiderFlags
}

func newRun() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Play a world to its end",
		Example: `  cellward world run race.json --seed 42
  cellward world run race.json --seeds 1..1000
  cellward world run predator-prey.json --plot cycles.svg --vars hares,lynxes
  cellward world run race.json --steps 3 --snapshot half.json
  cellward world run race.json --resume half.json
  cellward world run haggle.json --mind http://127.0.0.1:11434 --model qwen3 --entity buyer
  cellward world run auction.json --agent 'python3 bidder.py' --record run.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.Int64Var(&f.seed, "seed", 0, "the seed of the run")
	flags.IntVar(&f.maxRounds, "max-rounds", 0, "play at most `N` rounds, in place of the template's max_rounds")
	flags.StringVar(&f.policy, "policy", "random", "who decides: random or first-valid")
	flags.StringVar(&f.script, "script", "", "take decisions from a `file` of {ENTITY: [{action, target?, parameters?}]}")
	flags.StringVar(&f.seeds, "seeds", "", "play every seed in `FIRST..LAST` on all cores, and sum up the outcomes")
	flags.StringVar(&f.plot, "plot", "", "draw variables over time in an SVG `file`")
	flags.StringSliceVar(&f.vars, "vars", nil,
		"what --plot and --seeds follow: physics variables or ENTITY.PROPERTY (default: the first 10)")
	flags.StringVar(&f.record, "record", "", "write the decisions to a `file` for replay")
	flags.IntVar(&f.steps, "steps", 0, "stop after `N` rounds, or N turns and ticks of a continuous world")
	flags.StringVar(&f.snapshot, "snapshot", "", "write the state where the run stops to a `file`")
	flags.StringVar(&f.resume, "resume", "", "carry on from a snapshot `file`")
	flags.BoolVar(&f.events, "events", false, "print each event as it happens")
	flags.BoolVar(&f.strict, "strict", false, "refuse a template that has warnings")
	f.outsider.declare(flags)
	addJSONFlag(cmd, &f.json)
	return cmd
}

// conflicts lists, for a flag, those that cannot go with it.
var conflicts = map[string][]string{
	"seeds":  {"seed", "plot", "record", "snapshot", "resume", "steps", "events", "agent", "mind"},
	"agent":  {"mind", "script"},
	"mind":   {"script"},
	"resume": {"seed", "max-rounds"},
}

func (f *runFlags) validate(cmd *cobra.Command, path string) error {
	given := cmd.Flags().Changed
	for _, name := range slices.Sorted(maps.Keys(conflicts)) {
		if i := slices.IndexFunc(conflicts[name], given); given(name) && i >= 0 {
			return command.Usagef("--%s cannot go with --%s", name, conflicts[name][i])
		}
	}
	if err := f.outsider.validate(given); err != nil {
		return err
	}
	switch {
	case f.policy != "random" && f.policy != "first-valid":
		return command.Usagef("unknown policy %q; use random or first-valid", f.policy)
	case given("max-rounds") && f.maxRounds < 1, given("steps") && f.steps < 1:
		return command.Usagef("--max-rounds and --steps take a number above 0")
	case given("vars") && !given("plot") && !given("seeds"):
		return command.Usagef("--vars needs --plot or --seeds")
	}
	return errors.Join(
		refuseOverwrite(f.plot, path, f.script, f.resume),
		refuseOverwrite(f.record, path, f.script, f.resume),
		refuseOverwrite(f.snapshot, path, f.script),
	)
}

func (f *runFlags) run(cmd *cobra.Command, path string) error {
	if err := f.validate(cmd, path); err != nil {
		return err
	}
	p := &player{
		kernel: world.Kernel{
			MaxRounds: f.maxRounds, Strict: f.strict, Record: f.record != "",
			Blind: !f.outsider.given(), OneAtATime: f.outsider.command != "",
			ForgetEvents: !f.json || cmd.Flags().Changed("seeds"),
		},
		firstValid: f.policy == "first-valid", policyGiven: cmd.Flags().Changed("policy"),
	}
	err := p.readFiles(f.script, f.resume)
	if err != nil {
		return err
	}
	p.kernel.Edition = world.EditionOf(p.snapshot)
	if p.template, err = compile(cmd, p.kernel, path); err != nil {
		return err
	}
	if f.maxRounds > 0 && p.template.Continuous() {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: a continuous world has no limit on rounds; use --steps, or its max_time")
	}

	if cmd.Flags().Changed("seeds") {
		return f.sweep(cmd, p)
	}
	if f.events && !f.json {
		p.kernel.OnEvent = func(e world.Event) { printEvent(cmd.OutOrStdout(), e) }
	}
	if f.outsider.given() {
		agent, end, err := f.outsider.open(cmd, p.template)
		if err != nil {
			return err
		}
		defer end()
		p.seat = func(others world.Agent) world.Agent { return f.outsider.seat(agent, others) }
	}
	return f.runOne(cmd, p)
}

func (f *runFlags) runOne(cmd *cobra.Command, p *player) error {
	w, err := p.start(f.seed)
	if err != nil {
		return err
	}
	if err := f.outsider.checkEntities(w); err != nil {
		return err
	}
	var chart *chart
	if f.plot != "" {
		vars, err := chooseVariables(w, f.vars)
		if err != nil {
			return err
		}
		if len(vars) == 0 {
			return errors.New("the world has no physics and no numeric property to plot")
		}
		chart = newChart(w, vars)
	}
	for step := 0; !w.Finished() && (f.steps == 0 || step < f.steps); step++ {
		if err := w.Step(cmd.Context()); err != nil {
			return fmt.Errorf("stopped in round %d: %w", w.Round(), err)
		}
		if chart != nil {
			chart.sample(w)
		}
	}
	p.warnOfStrangers(cmd.ErrOrStderr(), w)

	saved := errors.Join(save(f.record, w.Recording), save(f.snapshot, w.Snapshot), save(f.plot, chart.svg))
	if f.json {
		return errors.Join(saved, printResult(cmd.OutOrStdout(), w))
	}
	_, err = io.WriteString(cmd.OutOrStdout(), terminal.Printable(w.Summary()))
	return errors.Join(saved, err)
}

// save writes what produce gives to path, if there is a path.
func save(path string, produce func() ([]byte, error)) error {
	if path == "" {
		return nil
	}
	content, err := produce()
	if err != nil {
		return err
	}
	return writeFile(path, append(content, '\n'))
}

func printEvent(out io.Writer, e world.Event) {
	line := fmt.Sprintf("%4d  %-22s %s", e.Round, e.Type, e.Narrative)
	changes, _ := e.Data["state_changes"].([]any)
	for _, item := range changes {
		if change, _ := item.(map[string]any); change["new"] != nil && change["entity"] != nil {
			line += fmt.Sprintf(" %v.%v=%v", change["entity"], change["field"], change["new"])
		}
	}
	fmt.Fprintln(out, terminal.Printable(line))
}

// A player starts runs of one template with the agent that the flags ask for.
type player struct {
	kernel                  world.Kernel
	template                *world.Template
	firstValid, policyGiven bool
	script                  world.Script // nil if there is none
	snapshot                []byte
	// seat, if set, gives some turns to a model or a program, and the rest to others.
	seat func(others world.Agent) world.Agent
}

func (p *player) readFiles(script, snapshot string) (err error) {
	if snapshot != "" {
		if p.snapshot, err = readFile(snapshot); err != nil {
			return err
		}
	}
	if script == "" {
		return nil
	}
	text, err := readFile(script)
	if err == nil {
		p.script, err = world.ParseScript(text)
	}
	return inFile(script, err)
}

func (p *player) start(seed int64) (w *world.World, err error) {
	k := p.kernel
	k.Seed = seed
	switch {
	case p.firstValid:
		k.Agent = world.FirstValid
	case p.script != nil && p.policyGiven, p.seat != nil:
		k.Agent = func(ctx context.Context, id string, seen *world.Perception, valid []string) (*world.Decision, error) {
			return w.RandomPolicy(ctx, id, seen, valid)
		}
	}
	if p.script != nil {
		k.Agent = p.script.Agent(k.Agent)
	}
	if p.seat != nil {
		k.Agent = p.seat(k.Agent)
	}
	if p.snapshot != nil {
		return k.Resume(p.template, p.snapshot)
	}
	return k.Start(p.template)
}

// warnOfStrangers points out ids in the script that are probably misspelt.
func (p *player) warnOfStrangers(out io.Writer, w *world.World) {
	for _, id := range slices.Sorted(maps.Keys(p.script)) {
		if w.State().Entity(id) == nil {
			fmt.Fprintf(out, "warning: the script lists %q, which is not in the world at the end\n", id)
		}
	}
}
