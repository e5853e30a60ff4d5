package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readDocument turns a file into its one tree of values, which is nil if the file is empty.
func readDocument(data []byte) (*yaml.Node, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("the manifest is larger than %d MiB: split it", maxSize>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if err := checkLines(text); err != nil {
		return nil, err
	}
	// JSON is not quite YAML: the two differ on tabs, surrogate pairs and control characters.
	read := readYAML
	if json.Valid([]byte(text)) {
		read = readJSON
	}
	root, err := read(text)
	if err != nil || root == nil {
		return nil, err
	}
	return root, checkDepth(root, 1)
}

// checkLines refuses a text that has invalid UTF-8 or a control character.
func checkLines(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }) {
			return fmt.Errorf("line %d: this is not plain UTF-8 text: save the file as UTF-8", i+1)
		}
	}
	return nil
}

func readYAML(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(text, err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here: a manifest is one, so remove the --- and join them",
				document.Line)
		default:
			root = document.Content[0]
		}
	}
}

var jsonComment = regexp.MustCompile(`(?s)^\s*(\{.*\n\s*)?//`)

func syntaxError(text string, err error) error {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return err
	}
	lines := strings.Split(text, "\n")
	line, cause := min(max(load.Mark.Line, 1), len(lines)), load.Message
	if load.Stage == yaml.ReaderStage {
		line = 1 + strings.Count(text[:min(load.Mark.Index, len(text))], "\n")
	}
	if from := load.ContextMark.Line; from > 0 && from != line {
		cause += fmt.Sprintf(" (%s from line %d)", load.ContextMsg, from)
	}
	switch at := lines[line-1]; {
	case strings.HasPrefix(strings.TrimLeft(at, " -"), "\t"):
		cause = "YAML does not allow a tab here: indent with spaces"
	case strings.HasPrefix(at, "```"):
		cause = "this is a Markdown fence: remove it, and the one at the end"
	case jsonComment.MatchString(strings.Join(lines[:line], "\n")):
		cause += ": neither JSON nor YAML has // comments, so remove any at or above this line"
	case strings.ContainsAny(at+lines[max(line-2, 0)], "\u00a0\u202f"):
		cause += ": this line or the one before has a no-break space, so type its spaces again"
	case strings.Contains(cause, "mapping values"), strings.Contains(cause, "cannot start any token"):
		cause += `: check the indentation, and put quotes around a value that has ": " in it or starts with a sign such as @`
	}
	return fmt.Errorf("line %d: %s", line, cause)
}

// readJSON gives valid JSON the form that YAML has.
func readJSON(text string) (*yaml.Node, error) {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	open, line, counted := []*yaml.Node{{}}, 1, 0
	for {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content[0], nil
		} else if err != nil {
			return nil, err
		}
		offset := int(tokens.InputOffset())
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		parent, node := open[len(open)-1], &yaml.Node{
			Kind: yaml.ScalarNode, Tag: "!!str", Line: line, Value: fmt.Sprint(token),
		}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Tag = "!!null"
		case true, false:
			node.Tag = "!!bool"
		}
		if _, ok := token.(json.Number); ok {
			node.Tag = "!!float"
		}
		parent.Content = append(parent.Content, node)
	}
}

func checkDepth(node *yaml.Node, depth int) error {
	if depth > maxDepth && node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: values are nested more than %d deep", node.Line, maxDepth)
	}
	for _, child := range node.Content {
		if err := checkDepth(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
