package mcp

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// Meaning returns a text that is the same for every spelling of some arguments: whatever
// the order of their keys, their spacing, their escapes and the form of their numbers.
func Meaning(arguments string) string {
	v, err := decode(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if err != nil {
		return arguments
	}
	return string(encode(plainNumbers(v)))
}

func plainNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = plainNumbers(item)
		}
	case []any:
		for i, item := range v {
			v[i] = plainNumbers(item)
		}
	case json.Number:
		return plainNumber(v)
	}
	return v
}

// plainNumber returns a number as its significant digits and an exponent. It is exact,
// and never much longer than the number was.
func plainNumber(n json.Number) json.Number {
	text, negative := strings.CutPrefix(strings.ToLower(string(n)), "-")
	mantissa, power, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.Atoi(power) // decode has checked it, if there is one
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += len(digits) - len(significant) - len(fraction)
	if negative {
		significant = "-" + significant
	}
	return json.Number(significant + "e" + strconv.Itoa(exponent))
}
