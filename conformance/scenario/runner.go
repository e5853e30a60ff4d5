package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/conformance/scripted"
)

const (
	stepTime  = time.Second // longer than any pause in which the kernel gathers changes
	lineRunes = 700         // of output that are shown
)

var opening = time.Date(2024, time.January, 1, 9, 0, 0, 0, time.UTC)

// A runner runs the steps of one file.
type runner struct {
	t    *testing.T
	path string
	step *step

	node     *node
	model    *model
	bank     *bank
	provider *scripted.Provider
	people   map[string]*person
	names    names
	shown    map[string]string // by id, the state in which each ask, hold and intention was last shown
	said     string            // the words of this step's ask, which need not be shown again
}

func newRunner(t *testing.T, path string) *runner {
	time.Sleep(time.Until(opening))
	r := &runner{
		t: t, path: path, model: newModel(), bank: newBank(), provider: scripted.NewProvider(),
		people: make(map[string]*person), names: newNames(), shown: make(map[string]string),
	}
	network := newNetwork(t)
	network.serve("model.test:80", r.model.server)
	r.bank.listener = network.serve("bank.test:80", r.bank.server.Stateless())
	network.serve(providerAddress, r.provider)
	r.node = newNode(network)
	t.Cleanup(func() {
		r.check(r.node.close())
		r.bank.answer()
		r.model.hangUp()
	})
	return r
}

// failf ends a scenario that cannot be run as it is written.
func (r *runner) failf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s:%d: %s: %s", r.path, r.step.line, r.step.command, fmt.Sprintf(format, args...))
}

func (r *runner) check(err error) {
	r.t.Helper()
	if err != nil {
		r.failf("%v", err)
	}
}

// run returns a step's output.
func (r *runner) run(s *step) (output []string) {
	if s.command == "" {
		return nil
	}
	r.step, r.said = s, ""
	verb, _ := cut(s.command)
	if r.node.Node == nil && !slices.Contains([]string{"start", "env", "bank", "model"}, verb) {
		r.start("")
	}
	ends := time.Now().Add(stepTime)
	answer := r.do(s.command)
	if r.node.Node == nil {
		return answer
	}
	pass(time.Until(ends))
	r.awaitQuiet()
	news := r.news() // which names what is new, and so comes first
	for _, item := range append(answer, news...) {
		output = append(output, lines(r.names.shorten(item))...)
	}
	return output
}

// awaitQuiet lets the seconds pass in which a model that always answers is kept busy.
func (r *runner) awaitQuiet() {
	for answered, limit := 0, time.Now().Add(time.Minute); r.model.answers() > answered; pass(stepTime) {
		if time.Now().After(limit) {
			r.failf("the model is asked without end")
		}
		answered = r.model.answers()
	}
}

// pass lets time pass, and returns once the cell is idle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// do runs a command, and returns its own answer.
func (r *runner) do(command string) []string {
	verb, rest := cut(command)
	if verb == "repeat" {
		return r.repeat(rest)
	}
	rest, wanted, _ := strings.Cut(" "+r.expand(rest), " -> ")
	rest = strings.TrimSpace(rest)
	switch verb {
	case "start":
		r.start(r.input())
	case "restart":
		r.check(r.node.close())
		pass(r.duration(cmp.Or(strings.TrimPrefix(rest, "after "), "0s")))
		r.check(r.node.open())
	case "wait":
		pass(r.duration(rest))
	case "jump":
		thaw := r.node.memory.Freeze()
		pass(r.duration(rest))
		thaw()
		pass(time.Minute) // the longest that an alarm sleeps
	case "env":
		r.t.Setenv(cut(rest))
	case "enrol":
		return r.enrol(rest)
	case "alias":
		alias, name := cut(rest)
		r.people[alias] = new(*r.person(name))
	case "facts":
		return r.facts(rest, wanted)
	case "model":
		return r.directModel(rest, wanted)
	case "bank":
		r.directBank(rest)
	case "provider":
		r.directProvider(rest)
	default:
		return r.act(r.person(verb), rest, wanted)
	}
	return nil
}

func (r *runner) start(manifest string) {
	if r.node.Node != nil {
		r.failf("the cell has started already")
	}
	if manifest != "" {
		var err error
		r.node.cfg.Manifest, err = cell.ParseManifest([]byte(manifest))
		r.check(err)
	}
	r.check(r.node.open())
	r.person("owner").seat = r.node.memory.Seat()
}

func (r *runner) repeat(words string) (answers []string) {
	times, command := cut(words)
	for i := range r.number(times) {
		answers = append(answers, r.do(strings.ReplaceAll(command, "$n", strconv.Itoa(i+1)))...)
		synctest.Wait()
	}
	return tally(answers)
}

func (r *runner) facts(which, wanted string) []string {
	kind, ref := cut(which)
	var facts []any
	for _, f := range r.list("facts") {
		if text(f, "kind") == kind && (ref == "" || text(f, "ref") == ref) {
			facts = append(facts, f)
		}
	}
	if wanted == "" {
		return []string{strconv.Itoa(len(facts))}
	}
	return r.show(answer{json: object{"facts": facts}}, "facts: "+wanted)
}

func (r *runner) input() string { return r.expand(strings.Join(r.step.input, "\n")) }

func (r *runner) number(word string) int {
	n, err := strconv.Atoi(word)
	r.check(err)
	return n
}

// duration reads one as Go does, or a number of days.
func (r *runner) duration(word string) time.Duration {
	if days, ok := strings.CutSuffix(word, "d"); ok {
		return time.Duration(r.number(days)) * 24 * time.Hour
	}
	d, err := time.ParseDuration(word)
	r.check(err)
	return d
}

// cut returns the first word, and the rest.
func cut(words string) (first, rest string) {
	first, rest, _ = strings.Cut(words, " ")
	return first, strings.TrimSpace(rest)
}

var invisibles = strings.NewReplacer("\ufeff", `\ufeff`, "\u00a0", `\u00a0`)

// lines breaks one item of output into the lines that a file keeps of it.
func lines(item string) (all []string) {
	for line := range strings.Lines(invisibles.Replace(item)) {
		if runes := []rune(line); len(runes) > lineRunes {
			line = string(runes[:lineRunes]) + "…"
		}
		if len(all) > 0 {
			line = "  " + line
		}
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			all = append(all, line)
		}
	}
	return all
}

// tally gives each distinct item once, with its count, in the order in which they first come.
func tally(items []string) (distinct []string) {
	counts := make(map[string]int)
	for _, item := range items {
		if counts[item] == 0 {
			distinct = append(distinct, item)
		}
		counts[item]++
	}
	for i, item := range distinct {
		if counts[item] > 1 {
			distinct[i] = fmt.Sprintf("%d× %s", counts[item], item)
		}
	}
	return distinct
}
