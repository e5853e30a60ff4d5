package remedy

import (
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/health/watch"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

func (m *manager) phrase() ask.Phrase {
	return ask.Phrase{
		Say: "get watch unhealthy-tools green",
		Does: "Has the kernel try its levers on a red watch again. " +
			"Add “for server NAME” if it is red for more than one thing.",
		Kind: ask.Objective, Opens: "get",
		Parse: ask.Pattern(`get (?:the )?watch ([\w-]+) green(?: again)?(?:,? for (?:the )?(\w+ [\w-]+))?(?: again)?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, args []string) error {
			return m.again(tx, a, rpc.Name(args[0]), strings.ToLower(args[1]))
		},
	}
}

// again makes a person's ask the objective of a new remedy.
func (m *manager) again(tx *raftstore.Tx, a *ask.Ask, name, subject string) error {
	w := watch.Find(tx, name)
	switch {
	case a.Level().Parent() != "":
		return rpc.Conflict("the watches are of the whole cell; ask at the universe")
	case w == nil:
		return rpc.Missing("there is no watch named %s; say “show the watches”", rpc.Quote(name))
	}
	var subjects []string
	for _, red := range w.Reds {
		if subject == "" || red.Subject == subject {
			subjects = append(subjects, red.Subject)
		}
	}
	switch {
	case len(subjects) == 0 && subject != "":
		return m.Asks.Answer(tx, a, "Watch "+name+" is not red for "+subject+", so there is nothing to do.")
	case len(subjects) == 0:
		return m.Asks.Answer(tx, a, "Watch "+name+" is not red, so there is nothing to do.")
	case len(subjects) > 1:
		return rpc.Conflict("watch %s is red for %s; name one, as in “get watch %[1]s green for %[3]s”",
			name, rpc.Series(subjects, "and"), subjects[0])
	}
	r := &Remedy{Watch: name, Subject: subjects[0], Marker: w.Red(subjects[0]).Marker}
	if last := latest(tx, name, r.Marker); last != nil && last.Outcome == "" {
		return rpc.Conflict("objective %s is at work on that; stop it first, or wait for it", last.show(tx).AskId)
	}
	return m.beginObjective(tx, r, a)
}

// Steps returns what a plan at the universe can ask of the kernel about the present
// reds. Given some words, it returns only the steps for reds that they ask to have mended.
func Steps(tx *raftstore.Tx, words string) (steps []string) {
	said := strings.FieldsFunc(strings.ToLower(ask.Tidy(words)), func(r rune) bool {
		return strings.ContainsRune(` ,.:'"`, r)
	})
	says := func(these ...string) bool {
		return slices.ContainsFunc(said, func(word string) bool { return slices.Contains(these, word) })
	}
	for _, w := range watch.All(tx) {
		for _, red := range w.Reds {
			if _, name := watch.Parts(red.Subject); words == "" || says("healthy", "green") && says(w.Name, name) {
				steps = append(steps, ask.Kernel+", "+(&Remedy{Watch: w.Name, Subject: red.Subject}).objective())
			}
		}
	}
	return steps
}
