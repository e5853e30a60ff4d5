// Package syntax parses the three expression languages of a template
// (predicates, values and rates) and the $ references that the first two share.
package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/world/internal/limits"
)

// Kind says which fields of a Node are set.
type Kind uint8

// The kinds of Node.
const (
	Literal  Kind = iota // Value
	List                 // Args
	Root                 // $Name, then Path
	Call                 // $Name(Args), then Path; in a rate, Name(Args)
	Symbol               // Name, in a rate
	Unary                // Name is "-", "+" or "not"; one of Args
	Binary               // Name is the operator; two Args
	Chain                // Args[0] Ops[0] Args[1] Ops[1] …, as in a < b <= c
	Choice               // Args[1] if Args[0] else Args[2]
	Unusable             // an argument with operators where none are allowed; Name is its text
)

// A Node is one part of a parsed expression.
type Node struct {
	Kind  Kind
	Name  string
	Value any
	Args  []*Node
	Ops   []string
	Path  []*Node // each gives a key or an index
}

func literal(v any) *Node { return &Node{Kind: Literal, Value: v} }

func binary(op string, left, right *Node) *Node {
	return &Node{Kind: Binary, Name: op, Args: []*Node{left, right}}
}

type language uint8

const (
	predicates language = iota
	values
	rates
)

// Predicate parses the language of guards and terminations.
func Predicate(src string) (*Node, error) { return parse(src, predicates, (*parser).expression) }

// Value parses the language of set, add, subtract and multiply.
func Value(src string) (*Node, error) { return parse(src, values, (*parser).expression) }

// Rate parses the language of physics.
func Rate(src string) (*Node, error) { return parse(src, rates, (*parser).expression) }

// Reference parses one $ reference or call, with no operators.
func Reference(src string) (*Node, error) { return parse(src, predicates, (*parser).reference) }

func parse(src string, lang language, start func(*parser) *Node) (*Node, error) {
	if len(src) > limits.ExpressionBytes {
		return nil, fmt.Errorf("the expression is longer than %d KiB", limits.ExpressionBytes>>10)
	}
	p := &parser{src: src, lang: lang}
	n := start(p)
	p.skipSpace()
	if p.pos < len(src) {
		p.unexpected("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return n, nil
}

// parser reads src by recursive descent. The first error moves pos to the end,
// where no rule matches, so every loop stops by itself.
type parser struct {
	src   string
	lang  language
	pos   int
	depth int
	err   error
}

func (p *parser) fail(format string, args ...any) *Node {
	if p.err == nil {
		column := utf8.RuneCountInString(p.src[:p.pos]) + 1
		p.err = fmt.Errorf("%s at character %d", fmt.Sprintf(format, args...), column)
	}
	p.pos = len(p.src)
	return literal(nil)
}

func (p *parser) unexpected(want string) *Node {
	if p.pos == len(p.src) {
		return p.fail("expected %s, found the end", want)
	}
	return p.fail("expected %s, found %.20q", want, p.src[p.pos:])
}

// nested runs a rule one level deeper.
func (p *parser) nested(rule func() *Node) *Node {
	if p.depth >= limits.Nesting {
		return p.fail("nested more than %d deep", limits.Nesting)
	}
	p.depth++
	n := rule()
	p.depth--
	return n
}

// peek returns the next character, or -1 at the end.
func (p *parser) peek() rune {
	if p.pos == len(p.src) {
		return -1
	}
	r, _ := utf8.DecodeRuneInString(p.src[p.pos:])
	return r
}

func (p *parser) takeWhile(accept func(rune) bool) string {
	rest := p.src[p.pos:]
	taken := rest[:len(rest)-len(strings.TrimLeftFunc(rest, accept))]
	p.pos += len(taken)
	return taken
}

func (p *parser) skipSpace() { p.takeWhile(unicode.IsSpace) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// isNamePart accepts names in any script, with their marks and joiners.
func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '\u200c' || r == '\u200d'
}

// take consumes and returns the first of the tokens that comes next, or "".
// A token that is a word must be a whole word.
func (p *parser) take(tokens ...string) string {
	p.skipSpace()
	rest := p.src[p.pos:]
	for _, token := range tokens {
		if r, width := utf8.DecodeRuneInString(rest); token == "-" && (r == '–' || r == '−') { // as word processors type it
			p.pos += width
			return token
		}
		if len(rest) < len(token) {
			continue
		}
		head := rest[:len(token)]
		if head != token && (p.lang != predicates || !strings.EqualFold(head, token)) {
			continue
		}
		if after, _ := utf8.DecodeRuneInString(rest[len(token):]); isNamePart(rune(token[0])) && isNamePart(after) {
			continue
		}
		p.pos += len(token)
		return token
	}
	return ""
}

func (p *parser) expect(token string) {
	if p.take(token) == "" {
		p.unexpected(strconv.Quote(token))
	}
}

// items reads a comma-separated list up to and including its closing token.
func (p *parser) items(closing string, item func() *Node) []*Node {
	var nodes []*Node
	for p.take(closing) == "" {
		nodes = append(nodes, p.nested(item))
		if p.take(",") == "" {
			p.expect(closing)
			break
		}
	}
	return nodes
}

func (p *parser) number() *Node {
	start := p.pos
	digits := func(r rune) bool { return isDigit(r) || r == '_' }
	p.takeWhile(digits)
	if p.peek() == '.' {
		p.pos++
		p.takeWhile(digits)
	}
	if mantissaEnd := p.pos; p.peek() == 'e' || p.peek() == 'E' {
		p.pos++
		if p.peek() == '+' || p.peek() == '-' {
			p.pos++
		}
		if p.takeWhile(isDigit) == "" {
			p.pos = mantissaEnd
		}
	}
	text := p.src[start:p.pos]
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil {
		p.pos = start
		return p.fail("%.20q is not a usable number", text)
	}
	return literal(x)
}

// closingQuotes includes the curly quotes that word processors type.
var closingQuotes = map[rune]rune{'\'': '\'', '"': '"', '‘': '’', '“': '”'}

func (p *parser) quoted() *Node {
	opening, width := utf8.DecodeRuneInString(p.src[p.pos:])
	var text strings.Builder
	for rest := p.src[p.pos+width:]; rest != ""; {
		r, width := utf8.DecodeRuneInString(rest)
		if r == closingQuotes[opening] {
			p.pos = len(p.src) - len(rest) + width
			return literal(text.String())
		}
		if r == '\\' {
			if escaped, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil {
				r, width = escaped, len(rest)-len(tail)
			} else {
				r, width = utf8.DecodeRuneInString(rest[1:])
				width++
			}
		}
		text.WriteRune(r)
		rest = rest[width:]
	}
	return p.fail("the quote is never closed")
}
