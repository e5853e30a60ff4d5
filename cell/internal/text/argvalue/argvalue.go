// Package argvalue spells the values in a call's arguments, and what a person types to find one, in one way.
package argvalue

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"
)

// MaxBytes is the length of the longest value that can be looked for.
const MaxBytes = 200

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?(e[-+]?\d\d?)?$`)
	amount      = regexp.MustCompile(`^-?[$€£]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$`)
	ornaments   = strings.NewReplacer(",", "", "$", "", "€", "", "£", "")
)

// Fold returns a value in lower case and with single spaces, or as a bare decimal if it is a number or an amount.
func Fold(value string) string {
	value = strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(value))), " ")
	if amount.MatchString(value) {
		value = ornaments.Replace(value)
	}
	if len(value) <= MaxBytes && plainNumber.MatchString(value) {
		return decimal.RequireFromString(value).String()
	}
	return value
}

// Of returns the strings and the numbers of a JSON text, at any depth: folded, sorted and each once.
func Of(arguments []byte) []string {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return nil
	}
	values := collect(nil, root)
	slices.Sort(values)
	return slices.Compact(values)
}

func collect(values []string, node any) []string {
	switch node := node.(type) {
	case json.Number:
		return collect(values, string(node))
	case string:
		if len(node) > 4*MaxBytes { // which spares folding a document
			break
		}
		if folded := Fold(node); folded != "" && len(folded) <= MaxBytes {
			return append(values, folded)
		}
	case []any:
		for _, item := range node {
			values = collect(values, item)
		}
	case map[string]any:
		for _, item := range node {
			values = collect(values, item)
		}
	}
	return values
}

// A Sketch rules out most of the values that some arguments lack, and is too short to tell which they have.
// Zero rules out none.
type Sketch uint32

// SketchOf returns the sketch of a JSON text.
func SketchOf(arguments []byte) (s Sketch) {
	for _, value := range Of(arguments) {
		s |= bitsOf(value)
	}
	return s
}

// MayHave reports whether a folded value could be among those sketched.
func (s Sketch) MayHave(value string) bool {
	bits := bitsOf(value)
	return s == 0 || s&bits == bits
}

// bitsOf is stored, so it never changes.
func bitsOf(value string) Sketch {
	sum := crc32.ChecksumIEEE([]byte(value))
	return 1<<(sum%32) | 1<<(sum/32%32)
}
