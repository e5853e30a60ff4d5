package scenario

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/did/token"
)

var (
	randomPattern = regexp.MustCompile(`\b(\d+-(token-)?)?[a-z2-7]{24}\b|\bm\d+\b|\b[0-9a-f]{64}\b|did:key:\w+`)
	timesPattern  = regexp.MustCompile(`\$times\((\d+), ([^)]*)\)`)
	namePattern   = regexp.MustCompile(`\b\w+\.(marker|seat|code|spaced|same|wrong|proof)[\w-]*|\b[A-Za-z_]+\d+\b`)
)

// names gives short names to values that differ from one run to the next.
type names struct {
	byValue, values map[string]string
	counts          map[string]int
}

func newNames() names {
	return names{byValue: make(map[string]string), values: make(map[string]string), counts: make(map[string]int)}
}

// set gives a value a name. It is shown by the first that it was given.
func (n names) set(value, name string) {
	n.values[name] = value
	if n.byValue[value] == "" {
		n.byValue[value] = name
	}
}

// of returns a value's name. A new value is the next of its kind.
func (n names) of(kind, value string) string {
	if n.byValue[value] == "" {
		n.counts[kind]++
		n.set(value, fmt.Sprint(kind, n.counts[kind]))
	}
	return n.byValue[value]
}

// shorten puts names for the ids, markers, hashes and DIDs in some output.
func (n names) shorten(output string) string {
	return randomPattern.ReplaceAllStringFunc(output, func(value string) string {
		if len(value) < len("m1000000") { // markers are numbered, but any further fact would shift their numbers
			return n.of("marker", value)
		}
		return n.of("id", value)
	})
}

// expand puts values for the names in a command.
func (r *runner) expand(command string) string {
	command = timesPattern.ReplaceAllStringFunc(command, func(call string) string {
		parts := timesPattern.FindStringSubmatch(call)
		return strings.Repeat(parts[2], r.number(parts[1]))
	})
	return namePattern.ReplaceAllStringFunc(command, func(name string) string {
		if value, ok := r.names.values[name]; ok {
			return value
		}
		if value, ok := r.names.values[strings.ToLower(name)]; ok && name == strings.ToUpper(name) {
			return strings.ToUpper(value)
		}
		whose, what, _ := strings.Cut(name, ".")
		switch what {
		case "code":
			return strconv.Quote(r.person(whose).app.next())
		case "spaced":
			code := r.person(whose).app.next()
			return strconv.Quote(code[:3] + "\u00a0" + code[3:] + "\n")
		case "same":
			app := r.person(whose).app
			return strconv.Quote(app.at(app.last))
		case "wrong":
			return strconv.Quote(r.person(whose).app.wrong())
		case "proof":
			r.names.values["secret.same"] = r.proof()
			return r.names.values["secret.same"]
		}
		return name
	})
}

func (r *runner) proof() string {
	proof, err := token.ProveSecret(r.node.memory.Secret(), time.Now())
	r.check(err)
	return proof
}
