package event

import "github.com/cellward/cellward/cell/world/internal/value"

// Fields is an object on its way into the log, where it is read back as a map. It is for what is
// logged on most turns, since building a map and going through it would be most of their cost.
type Fields []Field

// A Field is one key of Fields, with its value.
type Field struct {
	key    string
	tag    byte // tagNull for any value at all, which is in other
	text   string
	number float64
	other  any
}

// Text makes a field of a text.
func Text(key, text string) Field { return Field{key: key, tag: tagText, text: text} }

// TextOrNull is Text, but for null in place of an empty text.
func TextOrNull(key, text string) Field {
	if text == "" {
		return Any(key, nil)
	}
	return Text(key, text)
}

// Number makes a field of a number.
func Number(key string, x float64) Field { return Field{key: key, tag: tagNumber, number: x} }

// Object makes a field of more fields.
func Object(key string, object Fields) Field { return Field{key: key, tag: tagMap, other: object} }

// List makes a field of a list of objects.
func List(key string, objects []Fields) Field { return Field{key: key, tag: tagList, other: objects} }

// Any makes a field of any value.
func Any(key string, v any) Field { return Field{key: key, other: v} }

// FieldsOf returns the fields that stand for a plain map that is to be logged many times.
func FieldsOf(m map[string]any) (fields Fields) {
	for key, v := range m {
		fields = append(fields, fieldOf(key, v))
	}
	return fields
}

func fieldOf(key string, v any) Field {
	switch v := v.(type) {
	case map[string]any:
		return Object(key, FieldsOf(v))
	case []any:
		objects := make([]Fields, len(v))
		for i, item := range v {
			m, isObject := item.(map[string]any)
			if !isObject {
				return Any(key, v)
			}
			objects[i] = FieldsOf(m)
		}
		return List(key, objects)
	}
	return Any(key, v)
}

// Size is the value.Size of the map that the fields stand for.
func (fields Fields) Size() int {
	const slot = value.NumberSize
	size := slot
	for i := range fields {
		f := &fields[i]
		size += slot + len(f.key)
		switch f.tag {
		case tagText, tagNumber:
			size += slot + len(f.text)
		case tagMap:
			size += f.other.(Fields).Size()
		case tagList:
			size += slot
			for _, object := range f.other.([]Fields) {
				size += object.Size()
			}
		default:
			size += value.Size(f.other)
		}
	}
	return size
}

// putFields writes what putMap would.
func putFields(b []byte, fields Fields) []byte {
	b = putCount(b, len(fields))
	for i := range fields {
		f := &fields[i]
		b = putText(b, f.key)
		switch f.tag {
		case tagText:
			b = putText(append(b, tagText), f.text)
		case tagNumber:
			b = putNumber(b, f.number)
		case tagMap:
			b = putFields(append(b, tagMap), f.other.(Fields))
		case tagList:
			objects := f.other.([]Fields)
			b = putCount(append(b, tagList), len(objects))
			for _, object := range objects {
				b = putFields(append(b, tagMap), object)
			}
		default:
			b = putValue(b, f.other)
		}
	}
	return b
}

// AddFields is Add for a change that is not a write to a property.
func (c *Changes) AddFields(fields Fields) {
	c.keep(putFields(putBool(c.room(), true), fields), 2*value.Size(nil)+fields.Size())
}

// AppendFields is Append for an event with no target and no action.
func (l *Log) AppendFields(at Moment, eventType, actor, narrative string, data Fields) {
	b := putText(putText(putText(putText(l.open(plain, at), eventType), actor), ""), "")
	l.write(putText(putFields(b, data), narrative))
	l.count(l.tally.admit(eventType), at.Round)
}
