package raftstore

import (
	"encoding/binary"
	"strings"
)

// A Key is a tuple of texts and numbers, encoded so that keys sort as their
// tuples do and a tuple is a prefix only of the tuples that extend it.
type Key string

// Text returns the key of one text.
func Text(s string) Key { return Key("").Text(s) }

// Num returns the key of one number.
func Num(n uint64) Key { return Key("").Num(n) }

var textEscaper = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")

// Text returns k extended by a text.
func (k Key) Text(s string) Key {
	if strings.IndexByte(s, 0) >= 0 || strings.IndexByte(s, 1) >= 0 {
		s = textEscaper.Replace(s)
	}
	return k + Key(s) + "\x00"
}

// Num returns k extended by a number.
func (k Key) Num(n uint64) Key {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], n)
	return k + Key(b[:])
}

// A Range selects rows for a scan. The zero Range is every row, in key order.
type Range struct {
	Prefix  Key  // only keys that begin with this
	After   Key  // only keys that the scan reaches after this one
	Reverse bool // from the last key to the first
}

// bounds returns the half-open interval that r covers under a table's prefix.
func (r Range) bounds(table string) (lower, upper string) {
	lower = table + string(r.Prefix)
	upper = successor(lower)
	switch {
	case r.After == "":
	case r.Reverse:
		upper = min(upper, table+string(r.After))
	default:
		lower = max(lower, table+string(r.After)+"\x00")
	}
	return lower, upper
}

// successor returns the least key above all that begin with prefix. Every
// prefix begins with a table's name, so there is one.
func successor(prefix string) string {
	end := len(prefix) - 1
	for prefix[end] == 0xff {
		end--
	}
	return prefix[:end] + string([]byte{prefix[end] + 1})
}
