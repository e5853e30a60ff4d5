package manifest

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A decoder fills the manifest's structs by their json tags, noting each value's line and going on past faults.
// It never repeats a value, since any might be a secret in the wrong place.
// Empty lists and maps are left nil, as JSON omits them.
type decoder struct {
	*report
	budget int // bytes left to read; aliases cost what they stand for
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// follow resolves an alias and pays for the node. It returns nil once the budget is spent.
func (d *decoder) follow(node *yaml.Node) *yaml.Node {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.budget < 0 {
		return nil
	}
	d.budget -= 1 + len(node.Value)
	if d.budget < 0 {
		d.faultAt(line, "", "with its aliases written out, the manifest is larger than %d MiB", maxSize>>20)
		return nil
	}
	return node
}

func (d *decoder) decode(node *yaml.Node, v reflect.Value, path string) {
	line := node.Line
	node = d.follow(node)
	if node == nil || isNull(node) && !strings.HasSuffix(path, "]") {
		return
	}
	if d.lines[path] == 0 {
		d.lines[path] = line
	}
	if on, ok := truths[strings.ToLower(node.Value)]; ok && v.Type() == reflect.TypeFor[*Weather]() {
		if on {
			v.Set(reflect.ValueOf(new(Weather)))
		}
		return
	}
	if on, ok := truths[strings.ToLower(node.Value)]; ok && v.Type() == reflect.TypeFor[*Sandbox]() {
		if !on {
			v.Set(reflect.ValueOf(&Sandbox{Off: true}))
		}
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
	}
	switch kind := v.Kind(); {
	case isNull(node):
		d.fault(path, "this item is empty: fill it in or remove it")
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") && node.Tag != "!":
		d.fault(path, "a manifest has no tags: put quotes around a value that starts with !")
	case v.Type() == reflect.TypeFor[JSON]():
		v.SetString(string(d.object(node, path)))
	case kind == reflect.Slice && node.Kind != yaml.SequenceNode:
		d.fault(path, "write a list, as [a, b] or with a dash before each item")
	case kind == reflect.Slice:
		if path == "expose" || strings.HasSuffix(path, ".expose") { // where an empty list is not the same as none
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i, child := range node.Content {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			d.decode(child, v.Index(i), item(path, i))
		}
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind != yaml.MappingNode:
		d.fault(path, `write keys and values here, as "key: value" with a space after the colon`)
	case kind == reflect.Struct || kind == reflect.Map:
		d.mapping(node, v, path, map[string]bool{}, 0)
	case node.Kind != yaml.ScalarNode:
		d.fault(path, `write one value here, in quotes if it has brackets or ": " in it`)
	default:
		d.scalar(node.Value, v, path)
	}
}

// mapping reads a node's own keys, and then those that it merges with << and that are not yet taken.
func (d *decoder) mapping(node *yaml.Node, v reflect.Value, path string, taken map[string]bool, depth int) {
	var merged []*yaml.Node
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value, line := d.follow(pair[0]), pair[1], pair[0].Line
		switch {
		case key == nil:
			return
		case key.Kind != yaml.ScalarNode:
			d.faultAt(line, path, "a key must be a plain word")
		case seen[key.Value] > 0:
			d.faultAt(line, path, "the key %q is on line %d already", shown(key.Value), seen[key.Value])
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case !taken[key.Value]:
			seen[key.Value], taken[key.Value] = line, true
			d.entry(key.Value, line, value, v, path)
		default:
			seen[key.Value] = line
		}
	}
	for _, source := range merged {
		line := source.Line
		source = d.follow(source)
		if source == nil {
			return
		}
		if source.Kind != yaml.MappingNode || depth >= maxDepth {
			d.faultAt(line, path, "<< takes keys and values, merged at most %d deep and never into themselves", maxDepth)
			d.budget = -1
			return
		}
		d.mapping(source, v, path, taken, depth+1)
	}
}

func (d *decoder) entry(key string, line int, value *yaml.Node, v reflect.Value, path string) {
	if v.Kind() == reflect.Map {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		element := reflect.New(v.Type().Elem()).Elem()
		d.lines[field(path, shown(key))] = line
		d.decode(value, element, field(path, shown(key)))
		v.SetMapIndex(reflect.ValueOf(key), element)
		return
	}
	keys := keysOf(v.Type())
	i := slices.Index(keys, key)
	if i < 0 {
		d.faultAt(line, path, "unknown key %q: %s", shown(key), hint(key, keys))
		return
	}
	if !isNull(value) {
		d.lines[field(path, key)] = line
	}
	d.decode(value, v.Field(i), field(path, key))
}

func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return keys
}

// scalar goes by the field and not by how YAML would type the text, so that a model named 3.10 keeps its zero.
func (d *decoder) scalar(text string, v reflect.Value, path string) {
	switch to := v.Addr().Interface().(type) {
	case *string:
		*to = text
	case *Duration:
		if err := to.UnmarshalText([]byte(text)); err != nil {
			d.fault(path, "%v", err)
		} else if *to < 0 {
			d.fault(path, "a length of time cannot be negative")
		}
	case *bool:
		var ok bool
		*to, ok = truths[strings.ToLower(strings.TrimSpace(text))]
		if !ok {
			d.fault(path, "write true or false")
		}
	case *float64:
		*to = amount(text)
		if *to < 0 {
			d.fault(path, "write a number that is 0 or more, such as 2.5")
		}
	case *int:
		if n := amount(text); n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
			d.fault(path, "write a whole number from 0 to %d", math.MaxInt32)
		} else {
			*to = int(n)
		}
	}
}

// amount is negative unless text is a finite number that is not.
func amount(text string) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n < 0 {
		return -1
	}
	return math.Abs(n)
}
