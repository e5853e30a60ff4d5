package llm

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A toolbox is a request's tools as the server sees them.
type toolbox struct {
	offered []Tool            // under our names, with adapted schemas
	wire    map[string]string // our name to the wire's, for tools set aside too
	notes   []string
	blamed  int
	plain   bool // the schemas have been simplified
}

func newToolbox(tools []Tool, a api) *toolbox {
	b := &toolbox{wire: map[string]string{}}
	claims := map[string]int{}
	for _, t := range tools {
		claims[plainName(t.Name)]++
	}
	_, isAnthropic := a.(*anthropic)
	for _, t := range tools {
		if _, twice := b.wire[t.Name]; twice {
			continue
		}
		// A name does not depend on the order of the tools, so it lasts from round to round.
		name := plainName(t.Name)
		if !wireSafe(name) || claims[name] > 1 && name != t.Name {
			name = hashedName(t.Name)
		}
		b.wire[t.Name] = name
		schema, err := adaptOnce(t.Schema, isAnthropic)
		switch {
		case err != nil:
			b.note(t, err.Error())
		case !isAnthropic && len(b.offered) == maxOpenAITools:
			b.note(t, fmt.Sprintf("the API takes at most %d tools", maxOpenAITools))
		default:
			b.offered = append(b.offered, Tool{t.Name, t.Description, schema})
		}
	}
	return b
}

func (b *toolbox) note(t Tool, why string) {
	b.notes = append(b.notes, fmt.Sprintf("%s was set aside: %s", t.Name, why))
}

// OpenAI blames "function 'NAME'" or tools[3], Anthropic tools.3, and Gemini tools[0].function_declarations[3].
var blame = regexp.MustCompile(`function '([\w-]+)'|\btools(?:\[0\]\.function_declarations)?[.\[](\d+)`)

// setAsideBlamed withdraws the tool that a server's refusal names, if it names one.
func (b *toolbox) setAsideBlamed(words string) bool {
	m := blame.FindStringSubmatch(words)
	if m == nil || b.blamed == maxSetAside {
		return false
	}
	i, err := strconv.Atoi(m[2])
	if err != nil {
		i = slices.IndexFunc(b.offered, func(t Tool) bool { return b.wire[t.Name] == m[1] })
	}
	if i < 0 || i >= len(b.offered) {
		return false
	}
	b.note(b.offered[i], "the model server refused it: "+words)
	b.offered = slices.Delete(b.offered, i, i+1)
	b.blamed++
	return true
}

// simplify cuts every schema down to what any server takes, for one that refuses a schema and does not say whose.
// It reports whether that is a change.
func (b *toolbox) simplify() bool {
	if b.plain || len(b.offered) == 0 {
		return false
	}
	b.plain = true
	for i, t := range b.offered {
		b.offered[i].Schema = simplified(t.Schema)
	}
	return true
}

// wireName also names a tool that the history mentions and the request lacks.
func (b *toolbox) wireName(own string) string {
	if name, ok := b.wire[own]; ok {
		return name
	}
	return wireID(plainName(own))
}

// ownName maps a model's spelling back. Small models drop the server's name,
// which is forgiven when it leaves no doubt.
func (b *toolbox) ownName(written string) string {
	var bare []string
	for own, name := range b.wire {
		if name == written {
			return own
		}
		if _, tool, ok := strings.Cut(own, "/"); ok && tool == written {
			bare = append(bare, own)
		}
	}
	if len(bare) == 1 {
		return bare[0]
	}
	return written
}

var unsafeOnWire = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

func wireSafe(name string) bool {
	return name != "" && len(name) <= maxName && !unsafeOnWire.MatchString(name)
}

var spelling = strings.NewReplacer("/", "__", "@", "__at__")

func plainName(own string) string {
	return unsafeOnWire.ReplaceAllString(spelling.Replace(own), "_")
}

func hashedName(own string) string {
	sum := sha256.Sum256([]byte(own))
	name, suffix := plainName(own), fmt.Sprintf("_%x", sum[:6])
	return name[:min(len(name), maxName-len(suffix))] + suffix
}

func wireID(id string) string {
	if wireSafe(id) {
		return id
	}
	return hashedName(id)
}
