package manifest

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/schema"
	"github.com/cellward/cellward/cell/internal/text/cadence"
	"github.com/cellward/cellward/did"
)

// builtinKeys says what a manifest may set on each body that every cell has.
var builtinKeys = map[string][]string{
	"kernel":     nil,
	"toolkeeper": nil,
	"planner":    {"mind", "prompt", "usd_per_day", "tokens_per_day"},
	"workshop":   {"mind", "prompt", "tools", "usd_per_day", "tokens_per_day"},
	"critic":     {"mind", "prompt", "usd_per_day", "tokens_per_day"},
	"grader":     {"mind", "prompt", "usd_per_day", "tokens_per_day"},
	"echo":       {"scope", "duties", "interests", "expose"},
	"librarian":  {"scope", "duties", "interests", "expose", "mind", "prompt", "tools", "usd_per_day", "tokens_per_day"},

	"identity-reviewer": nil,
	"security-reviewer": nil,
}

// ArmPrefix begins the names of the bodies that experiments seat, and no others.
const ArmPrefix = "exp-"

func (c checker) member(path string, m *Member) string {
	if len(m.Worlds) > 0 {
		c.fault(path+".worlds", "a manifest carries no files, so only a draft can name worlds")
	}
	c.template(path, m)
	return m.Name
}

// template checks what an entry of the crew and a draft have in common.
func (c checker) template(path string, m *Member) {
	c.name(field(path, "name"), m.Name)
	if strings.HasPrefix(m.Name, ArmPrefix) {
		c.fault(field(path, "name"), "names that begin with %s are for experiments: choose another", ArmPrefix)
	}
	c.scope(field(path, "scope"), &m.Scope)
	if allowed, builtin := builtinKeys[m.Name]; builtin && allowed == nil {
		c.fault(field(path, "name"), "%s is the cell's own: choose another name", m.Name)
	} else {
		for _, key := range givenKeys(m) {
			if builtin && key != "name" && !slices.Contains(allowed, key) {
				c.fault(field(path, key), "%s is built in, and takes only %s", m.Name, strings.Join(allowed, ", "))
			} else if m.Outside && (key == "mind" || key == "prompt" || key == "graph") && !builtin {
				c.fault(field(path, key), "an outside body brings its own: remove this, or outside")
			}
		}
	}
	c.optional(field(path, "mind"), m.Mind, c.name)
	c.tools(field(path, "tools"), m.Tools)
	c.each(field(path, "interests"), m.Interests, c.name)
	c.each(field(path, "expose"), m.Expose, c.name)
	if m.DID != "" && !m.Outside {
		c.fault(field(path, "did"), `only an outside body has a key of its own: add "outside: true"`)
	} else if _, err := did.Parse(m.DID); m.DID != "" && err != nil {
		c.fault(field(path, "did"), "write the body's public name, which starts with did:key:z6Mk")
	}
	c.optional(field(path, "reply_schema"), string(m.ReplySchema), c.replySchema)
	section(c, field(path, "duties"), "ask", m.Duties, c.duty)
	c.graph(field(path, "graph"), m)
	c.cases(field(path, "cases"), m)
	criticality, classification := m.Labels()
	c.oneOf(field(path, "criticality"), criticality, criticalities...)
	c.oneOf(field(path, "classification"), classification, classifications...)
	if classification == "confidential" && len(m.Expose) > 0 {
		c.fault(field(path, "expose"), "a confidential agent answers no other cell: remove this, or classify it as internal")
	}
}

func givenKeys(m *Member) (given []string) {
	v := reflect.ValueOf(*m)
	for i, key := range keysOf(v.Type()) {
		if !v.Field(i).IsZero() {
			given = append(given, key)
		}
	}
	return given
}

func (c checker) duty(path string, d *Duty) string {
	c.required(path+".every", d.Every)
	c.required(path+".ask", d.Ask)
	if every, err := cadence.ForDuty(d.Every, d.Ask); err != nil {
		c.fault(path+".every", "%v", err)
	} else {
		d.Every = every.String()
	}
	return d.Every + "\n" + d.Ask
}

func (c checker) graph(path string, m *Member) {
	if len(m.Graph) > maxNodes {
		c.fault(path, "a graph has at most %d nodes", maxNodes)
		return
	}
	section(c, path, "name", m.Graph, func(path string, n *Node) string {
		c.name(path+".name", n.Name)
		return n.Name
	})
	reached := map[string]bool{}
	for i, node := range m.Graph {
		at := item(path, i)
		if i > 0 && !reached[node.Name] {
			c.fault(at+".name", "nothing leads to this node: name it in an earlier node's next")
		}
		c.each(at+".next", node.Next, func(at, next string) {
			reached[next] = true
			if to := slices.IndexFunc(m.Graph, func(n Node) bool { return n.Name == next }); to < 0 {
				c.fault(at, "the graph has no node %.64q", next)
			} else if to <= i {
				c.fault(at, "%.64q is not a later node: a graph only runs forward", next)
			}
		})
		if node.Tools == nil {
			continue
		}
		c.tools(at+".tools", *node.Tools)
		for j, tool := range *node.Tools {
			if j < maxTools && len(m.Tools) <= maxTools && !Matches(m.Tools, tool) {
				c.fault(item(at+".tools", j),
					"%.64q is not among the member's tools: a node may narrow them, and never widen them", tool)
			}
		}
	}
}

func (c checker) replySchema(path, text string) {
	if _, err := schema.OfReply(text); err != nil {
		c.fault(path, "this cannot be used: %v", err)
	}
}
