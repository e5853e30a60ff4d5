package manifest

import (
	"bytes"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v4"
)

// JSON is the compact text of an object that a manifest passes on, with its keys in their written order.
// A manifest may give it as keys and values, or as that text.
type JSON string

func (d *decoder) object(node *yaml.Node, path string) JSON {
	var text, compact bytes.Buffer
	if node.Kind == yaml.ScalarNode {
		text.WriteString(node.Value)
	} else {
		d.writeJSON(&text, node, path, 0)
	}
	if json.Compact(&compact, text.Bytes()) != nil || compact.Bytes()[0] != '{' {
		d.fault(path, "write keys and values here, or a JSON object")
		return ""
	}
	return JSON(compact.String())
}

// writeJSON writes what is not JSON if the node cannot be.
func (d *decoder) writeJSON(w *bytes.Buffer, node *yaml.Node, path string, depth int) {
	node = d.follow(node)
	if node == nil || depth > maxDepth {
		w.WriteByte('?')
		return
	}
	switch node.Kind {
	case yaml.SequenceNode:
		w.WriteByte('[')
		for i, child := range node.Content {
			comma(w, i)
			d.writeJSON(w, child, path, depth+1)
		}
		w.WriteByte(']')
	case yaml.MappingNode:
		w.WriteByte('{')
		for i, pair := range slices.Collect(slices.Chunk(node.Content, 2)) {
			if pair[0].ShortTag() == "!!merge" {
				d.faultAt(pair[0].Line, path, "<< cannot be used here: write the keys out")
			}
			comma(w, i)
			writeValue(w, pair[0].Value)
			w.WriteByte(':')
			d.writeJSON(w, pair[1], path, depth+1)
		}
		w.WriteByte('}')
	default:
		writeScalar(w, node)
	}
}

func comma(w *bytes.Buffer, i int) {
	if i > 0 {
		w.WriteByte(',')
	}
}

func writeScalar(w *bytes.Buffer, node *yaml.Node) {
	var value any = node.Value
	if slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, node.ShortTag()) {
		value = json.RawMessage(node.Value)
		if !json.Valid([]byte(node.Value)) { // such as .5, True or ~
			value = nil
			_ = node.Decode(&value) // It is of the type that its tag says.
		}
	}
	writeValue(w, value)
}

func writeValue(w *bytes.Buffer, value any) {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // What cannot be written leaves a text that is not JSON.
}
