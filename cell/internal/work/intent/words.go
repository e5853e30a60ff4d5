package intent

import (
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/cadence"
)

// A request is what an intention's words say of when to wake and what then to do.
type request struct {
	cadence   cadence.Cadence
	interests []string
	then      string
}

// readRequest reads the schedule, and the clause that names some of the kinds of marker, that lead words in either
// order.
// If neither does, the words were chosen as an intention, and it looks further in. given is a schedule that came apart
// from the words, if one did.
func readRequest(words, given string, kinds []string, now time.Time) (request, error) {
	w := request{then: words}
	trigger, triggered := ask.ReadTrigger(words, func() []string { return kinds })
	if triggered {
		w.interests, w.then = trigger.Kinds, trigger.Then
	}

	read := cadence.Find
	if triggered || given != "" {
		read = cadence.Read
	}
	found, timed, err := read(w.then, now)
	if err != nil {
		return w, rpc.Invalid("%v", err)
	}
	if timed {
		w.cadence, w.then = found.Cadence, found.Rest
	}
	if given != "" {
		every, err := cadence.For(given, w.then, now)
		if err != nil {
			return w, rpc.Invalid("cadence: %v", err)
		}
		if timed && w.cadence.String() != every.String() {
			return w, rpc.Invalid("the words say “%s” and cadence says “%s”; give one", w.cadence, every)
		}
		w.cadence = every
	}

	if !triggered && w.cadence.String() != "" {
		trigger, triggered = ask.ReadTrigger(w.then, func() []string { return kinds })
	} else if !triggered {
		trigger, triggered = ask.FindTrigger(w.then, kinds)
	}
	if !triggered {
		return w, nil
	}
	if w.interests == nil {
		w.interests, w.then = trigger.Kinds, trigger.Then
	}
	if err := cadence.CheckEndless(trigger.Clause, w.then); err != nil {
		return w, rpc.Invalid("%v", err)
	}
	return w, nil
}

// purposes are what an intention can serve. The first is the default.
var purposes = []string{"business", "security", "resiliency", "compliance", "cost"}

var purposeOf = map[string]string{
	"secure": "security", "security": "security",
	"resilient": "resiliency", "resiliency": "resiliency", "resilience": "resiliency", "healthy": "resiliency",
	"compliant": "compliance", "compliance": "compliance", "audit": "compliance",
	"cost": "cost", "costs": "cost", "budget": "cost", "spend": "cost",
}

// serves returns the purpose that words name first.
func serves(words string) string {
	for word := range strings.FieldsSeq(ask.Bare(words)) {
		if purpose := purposeOf[word]; purpose != "" {
			return purpose
		}
	}
	return purposes[0]
}
