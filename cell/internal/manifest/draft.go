package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A Case is a golden case: an ask, and what must be true of the way that it is answered.
type Case struct {
	Name       string   `json:"name,omitempty"`
	Ask        string   `json:"ask,omitempty"`
	Contains   []string `json:"contains,omitempty"`
	Lacks      []string `json:"lacks,omitempty"`
	Calls      []string `json:"calls,omitempty"`
	NeverCalls []string `json:"never_calls,omitempty"`
	Rubric     string   `json:"rubric,omitempty"` // for the grader's model
	// Results has what some tools seem to return. They are not called.
	Results map[string]string `json:"results,omitempty"`
}

// A World is one in which an agent is tried, once for each seed.
type World struct {
	File      string `json:"file,omitempty"`
	SHA256    string `json:"sha256,omitempty"` // of the file; the bench fills it in
	Entity    string `json:"entity,omitempty"`
	Score     string `json:"score,omitempty"`  // a variable at the end; by default 1 for winning
	Lowest    bool   `json:"lowest,omitempty"` // the lower score is the better
	Seeds     []int  `json:"seeds,omitempty"`
	MaxRounds int    `json:"max_rounds,omitempty"`
}

// ParseDraft reads one agent's template, which is an entry of the crew by itself and may name worlds.
func ParseDraft(data []byte) (*Member, error) {
	root, err := readDocument(data)
	if err != nil {
		return nil, err
	}
	m, report := new(Member), newReport()
	d := decoder{report: report, budget: maxSize}
	if root != nil {
		d.decode(root, reflect.ValueOf(m).Elem(), "")
	}
	if d.budget >= 0 {
		checker{report}.draft(m)
	}
	if err := report.err(); err != nil {
		return nil, err
	}
	if stored, err := json.Marshal(m); err != nil || len(stored) > draftSize {
		return nil, fmt.Errorf("the draft comes to more than %d KiB as JSON: shorten its prompt or its cases", draftSize>>10)
	}
	return m, nil
}

func (c checker) draft(m *Member) {
	switch _, builtin := builtinKeys[m.Name]; {
	case builtin:
		c.fault("name", "%s is the cell's own: choose another name", m.Name)
	case len(m.Name) > draftName:
		c.fault("name", "a draft's name has at most %d characters, since its experiment's names are made of it", draftName)
	case m.Scope != "":
		c.fault("scope", "a draft has none, since its promotion says where it stands: remove this")
	case m.Outside:
		c.fault("outside", "a process brings an outside body, so it cannot be drafted")
	}
	c.template("", m)
	if len(m.Worlds) > maxWorlds {
		c.fault("worlds", "an agent is tried in at most %d worlds", maxWorlds)
		return
	}
	section(c, "worlds", "entity", m.Worlds, c.world)
}

func (c checker) world(path string, w *World) string {
	c.required(path+".file", w.File)
	c.required(path+".entity", w.Entity)
	if len(w.Seeds) == 0 {
		w.Seeds = []int{1, 2, 3, 4, 5}
	}
	if len(w.Seeds) > maxSeeds {
		c.fault(path+".seeds", "a world is played with at most %d seeds", maxSeeds)
		return path
	}
	seen := map[string]string{}
	for i, seed := range w.Seeds {
		c.unique(seen, item(path+".seeds", i), fmt.Sprint(seed))
	}
	if w.Lowest && w.Score == "" {
		c.fault(path+".lowest", "name the score that is to be low, as in \"score: infected\"")
	}
	return w.File + "\n" + w.Entity + "\n" + w.Score
}

func (c checker) cases(path string, m *Member) {
	if len(m.Cases) > maxCases {
		c.fault(path, "an agent has at most %d golden cases", maxCases)
		return
	}
	section(c, path, "name", m.Cases, func(at string, k *Case) string {
		c.required(at+".ask", k.Ask)
		k.Name = strings.Join(strings.Fields(k.Name), " ")
		if k.Name == "" {
			k.Name = "case " + strings.TrimSuffix(at[len(path)+1:], "]")
		}
		c.each(at+".contains", k.Contains, c.required)
		c.each(at+".lacks", k.Lacks, c.required)
		c.tools(at+".never_calls", k.NeverCalls)
		c.tools(at+".calls", k.Calls)
		for i, tool := range k.Calls {
			if i < maxTools && len(m.Tools) <= maxTools && !Matches(m.Tools, tool) {
				c.fault(item(at+".calls", i), "%.64q is not among the agent's tools, so this case could never pass", tool)
			}
		}
		for _, tool := range slices.Sorted(maps.Keys(k.Results)) {
			atHome, _ := AtPeer(tool)
			if len(m.Tools) <= maxTools && (!Matches(m.Tools, tool) || !isToolName(atHome)) {
				c.fault(field(at+".results", shown(tool)), "name one of the agent's tools")
			}
		}
		if len(k.Contains)+len(k.Lacks)+len(k.Calls)+len(k.NeverCalls) == 0 && strings.TrimSpace(k.Rubric) == "" {
			c.fault(at, "this case checks nothing: give it contains, lacks, calls, never_calls or rubric")
		}
		return k.Name
	})
}

// How much depends on an agent, and how secret its work is, each from least to most.
var (
	criticalities   = []string{"standard", "critical"}
	classifications = []string{"public", "internal", "confidential"}
)

// Critical reports whether it is grave to seat or change the member.
func (m Member) Critical() bool { return m.Criticality == "critical" }

// Labels returns the member's criticality and classification, with their defaults.
func (m Member) Labels() (criticality, classification string) {
	return cmp.Or(m.Criticality, "standard"), cmp.Or(m.Classification, "internal")
}

// Lowers says which labels are lower than they were.
func (m Member) Lowers(was Member) (lowered []string) {
	criticality, classification := m.Labels()
	wasCriticality, wasClassification := was.Labels()
	if slices.Index(criticalities, criticality) < slices.Index(criticalities, wasCriticality) {
		lowered = append(lowered, "its criticality falls from "+wasCriticality+" to "+criticality)
	}
	if slices.Index(classifications, classification) < slices.Index(classifications, wasClassification) {
		lowered = append(lowered, "its classification falls from "+wasClassification+" to "+classification)
	}
	return lowered
}

// Differing names the keys in which two entries of a manifest differ.
func Differing(was, now any) (keys []string) {
	fields := func(entry any) (byKey map[string]json.RawMessage) {
		text, _ := json.Marshal(entry) // every entry was read from a manifest
		_ = json.Unmarshal(text, &byKey)
		return byKey
	}
	a, b := fields(was), fields(now)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		if !bytes.Equal(a[key], b[key]) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Text returns a template as ParseDraft reads it: as YAML, unless that would change it.
func (m Member) Text() string {
	exact, _ := json.Marshal(m) // it has only text, lists and finite numbers
	if root, err := readJSON(string(exact)); err == nil {
		untag(root)
		if text, err := yaml.Dump(root, yaml.WithIndent(2)); err == nil {
			if read, err := ParseDraft(text); err == nil && len(Differing(m, read)) == 0 {
				return string(text)
			}
		}
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, exact, "", "  ")
	return indented.String() + "\n"
}

// untag lets numbers and truths be written bare, since the decoder goes by the field and not by the tag.
func untag(node *yaml.Node) {
	if node.Kind != yaml.ScalarNode || node.Value == "true" || amount(node.Value) >= 0 {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untag(child)
	}
}
