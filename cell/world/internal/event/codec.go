package event

import (
	"encoding/binary"
	"math"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// The log holds events as bytes, which the garbage collector need not scan and
// which take a fraction of the memory. The encoding never leaves the process.

// The first byte of an encoded value.
const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagNumber
	tagByte // a whole number below 256
	tagText
	tagList
	tagMap
)

func putCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// putText writes twice the length, and then the text. An odd count stands for a
// place in the glossary.
func putText(b []byte, s string) []byte {
	if s == "" {
		return append(b, 0)
	}
	return append(putCount(b, 2*len(s)), s...)
}

func putName(b []byte, n Name) []byte {
	if n.place > 0 {
		return putCount(b, 2*n.place-1)
	}
	return putText(b, n.Text)
}

func putNumber(b []byte, x float64) []byte {
	if small := byte(int64(x)); float64(small) == x {
		return append(b, tagByte, small)
	}
	if !value.Finite(x) { // which JSON cannot hold
		return append(b, tagNull)
	}
	return binary.LittleEndian.AppendUint64(append(b, tagNumber), math.Float64bits(x+0))
}

func putBool(b []byte, v bool) []byte {
	if v {
		return append(b, tagTrue)
	}
	return append(b, tagFalse)
}

func putMap(b []byte, m map[string]any) []byte {
	if len(m) == 0 { // apart from the loop, so that this much is inlined
		return append(b, 0)
	}
	return putMembers(b, m)
}

func putMembers(b []byte, m map[string]any) []byte {
	b = putCount(b, len(m))
	for key, v := range m {
		b = putValue(putText(b, key), v)
	}
	return b
}

func putValue(b []byte, v any) []byte {
	switch x := v.(type) {
	case nil:
		return append(b, tagNull)
	case bool:
		return putBool(b, x)
	case float64:
		return putNumber(b, x)
	case int:
		return putNumber(b, float64(x))
	case string:
		return putText(append(b, tagText), x)
	case []any:
		b = putCount(append(b, tagList), len(x))
		for _, item := range x {
			b = putValue(b, item)
		}
		return b
	case map[string]any:
		return putMap(append(b, tagMap), x)
	}
	return putValue(b, value.Copy(v))
}

// A reader decodes what the put functions wrote.
type reader struct {
	rest     []byte
	glossary *Glossary
}

func (r *reader) take(n int) []byte {
	head := r.rest[:n]
	r.rest = r.rest[n:]
	return head
}

func (r *reader) byte() byte { return r.take(1)[0] }

func (r *reader) bool() bool { return r.byte() == tagTrue }

func (r *reader) count() int {
	n, width := binary.Uvarint(r.rest)
	r.take(width)
	return int(n)
}

func (r *reader) text() string {
	n := r.count()
	if n%2 == 1 {
		return r.glossary.texts[n/2]
	}
	return string(r.take(n / 2))
}

func (r *reader) object() map[string]any {
	m := map[string]any{}
	for range r.count() {
		key := r.text()
		m[key] = r.value()
	}
	return m
}

func (r *reader) value() any {
	switch tag := r.byte(); tag {
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagNumber:
		return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
	case tagByte:
		return value.Of(float64(r.byte()))
	case tagText:
		return r.text()
	case tagList:
		list := make([]any, r.count())
		for i := range list {
			list[i] = r.value()
		}
		return list
	case tagMap:
		return r.object()
	}
	return nil
}
