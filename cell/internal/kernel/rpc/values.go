package rpc

import (
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// IDBytes is the size of what an id encodes: 120 bits, in 24 characters.
const IDBytes = 15

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// NewID returns a random id.
func NewID() string {
	var b [IDBytes]byte
	rand.Read(b[:])
	return EncodeID(b[:])
}

// EncodeID returns the id made of the first IDBytes of b.
func EncodeID(b []byte) string { return idEncoding.EncodeToString(b[:IDBytes]) }

// Time returns stored Unix nanoseconds as a door shows them. Zero is unset.
func Time(nanos int64) *timestamppb.Timestamp {
	if nanos == 0 {
		return nil
	}
	return timestamppb.New(time.Unix(0, nanos))
}

// Name returns a name as someone typed it, in the form in which names are kept.
func Name(typed string) string { return strings.ToLower(strings.TrimSpace(norm.NFKC.String(typed))) }

// Brief returns text on one line, cut to at most so many characters.
func Brief(text string, most int) string {
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 8*most)], "")), " ")
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-1]) + "…"
}

// Count returns "1 ask" or "2 asks".
func Count[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Series returns "a", "a or b", or "a, b or c", given the word "or".
func Series(items []string, word string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + word + " " + items[last]
	}
	return strings.Join(items, "")
}
