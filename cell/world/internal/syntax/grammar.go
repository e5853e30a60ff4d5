package syntax

import (
	"encoding/json"
	"strings"
)

func (p *parser) expression() *Node {
	if p.lang == predicates {
		return p.predicate(0)
	}
	then := p.disjunction()
	if p.lang != rates || p.take("if") == "" {
		return then
	}
	test := p.disjunction()
	p.expect("else")
	return &Node{Kind: Choice, Args: []*Node{test, then, p.nested(p.expression)}}
}

// leftToRight reads operands joined by any of the operators.
func (p *parser) leftToRight(operand func() *Node, operators ...string) *Node {
	left := operand()
	for op := p.take(operators...); op != ""; op = p.take(operators...) {
		if name, ok := synonyms[op]; ok {
			op = name
		}
		left = binary(op, left, operand())
	}
	return left
}

var synonyms = map[string]string{"||": "or", "&&": "and", "^": "**", "!": "not"}

// predicateLevels lists the operators of predicates, loosest first.
var predicateLevels = [][]string{
	{"||", "or"},
	{"&&", "and"},
	{"==", "!=", "<=", ">=", "<", ">", "in"},
	{"+", "-"},
	{"*", "/", "%"},
	{"**", "^"},
}

func (p *parser) predicate(level int) *Node {
	if level < len(predicateLevels) {
		return p.leftToRight(func() *Node { return p.predicate(level + 1) }, predicateLevels[level]...)
	}
	operand := func() *Node { return p.predicate(level) }
	switch p.take("!", "not", "-") {
	case "":
		return p.atom()
	case "-":
		return p.unary("-", operand)
	}
	return p.unary("not", operand)
}

func (p *parser) unary(op string, operand func() *Node) *Node {
	return &Node{Kind: Unary, Name: op, Args: []*Node{p.nested(operand)}}
}

// Values and rates have Python's precedence, from disjunction down to power.

func (p *parser) disjunction() *Node { return p.leftToRight(p.conjunction, "or") }

func (p *parser) conjunction() *Node { return p.leftToRight(p.negation, "and") }

func (p *parser) negation() *Node {
	if p.lang == values && p.take("not") != "" {
		return p.unary("not", p.negation)
	}
	return p.comparison()
}

func (p *parser) comparison() *Node {
	first := p.sum()
	op := p.comparator()
	if op == "" {
		return first
	}
	chain := &Node{Kind: Chain, Args: []*Node{first}}
	for ; op != ""; op = p.comparator() {
		chain.Ops = append(chain.Ops, op)
		chain.Args = append(chain.Args, p.sum())
	}
	return chain
}

func (p *parser) comparator() string {
	if op := p.take("==", "!=", "<=", ">=", "<", ">"); op != "" || p.lang == rates {
		return op
	}
	if p.take("not") != "" {
		p.expect("in")
		return "not_in"
	}
	return p.take("in")
}

func (p *parser) sum() *Node { return p.leftToRight(p.product, "+", "-") }

func (p *parser) product() *Node {
	if p.lang == rates {
		return p.leftToRight(p.signed, "*", "//", "/", "%")
	}
	return p.leftToRight(p.signed, "*", "/", "%")
}

func (p *parser) signed() *Node {
	if sign := p.take("-", "+"); sign != "" {
		return p.unary(sign, p.signed)
	}
	base := p.atom()
	if p.take("**") == "" {
		return base
	}
	return binary("**", base, p.nested(p.signed))
}

func (p *parser) atom() *Node {
	p.skipSpace()
	switch r := p.peek(); {
	case isDigit(r) || r == '.':
		return p.number()
	case isNamePart(r):
		return p.word()
	case p.take("(") != "":
		inner := p.nested(p.expression)
		if p.lang == values && p.take(",") != "" {
			return &Node{Kind: List, Args: append([]*Node{inner}, p.items(")", p.expression)...)}
		}
		p.expect(")")
		return inner
	case p.lang == rates:
		return p.unexpected("a number or a name")
	case r == '$':
		return p.reference()
	case closingQuotes[r] != 0:
		return p.quoted()
	case p.take("[") != "":
		return &Node{Kind: List, Args: p.items("]", p.expression)}
	}
	return p.unexpected("a value")
}

var (
	predicateWords = map[string]any{
		"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false,
		"null": nil, "none": nil, "nil": nil,
	}
	valueWords = map[string]any{"true": true, "True": true, "false": false, "False": false, "null": nil, "None": nil}
)

func (p *parser) word() *Node {
	if op := p.take("and", "or", "not", "in"); op != "" {
		p.pos -= len(op)
		return p.unexpected("a value")
	}
	if p.lang == predicates {
		word := p.takeWhile(func(r rune) bool { return r == '.' || isNamePart(r) })
		if v, ok := predicateWords[strings.ToLower(word)]; ok {
			return literal(v)
		}
		if strings.Contains(word, ".") {
			return &Node{Kind: Literal, Name: word} // null; Name lets lint point at the missing $
		}
		return literal(word)
	}
	word := p.takeWhile(isNamePart)
	if p.lang == rates {
		if p.take("(") != "" {
			return &Node{Kind: Call, Name: word, Args: p.items(")", p.expression)}
		}
		return &Node{Kind: Symbol, Name: word}
	}
	if v, ok := valueWords[word]; ok {
		return literal(v)
	}
	return literal(word)
}

func (p *parser) reference() *Node {
	p.expect("$")
	if r := p.peek(); isDigit(r) || !isNamePart(r) {
		return p.unexpected("a name after $")
	}
	n := &Node{Kind: Root, Name: p.takeWhile(isNamePart)}
	if p.peek() == '(' {
		p.pos++
		n.Kind, n.Args = Call, p.items(")", p.argument)
	}
	for {
		switch p.peek() {
		case '.':
			p.pos++
			key := p.takeWhile(isNamePart)
			if key == "" {
				return p.unexpected("a name after the dot")
			}
			n.Path = append(n.Path, literal(key))
		case '[':
			p.pos++
			n.Path = append(n.Path, p.nested(p.argument))
			p.expect("]")
		default:
			return n
		}
	}
}

// argument reads one argument of a $ function. In a value it is an expression.
// Elsewhere it is a reference, a literal or bare text, with no operators.
func (p *parser) argument() *Node {
	p.skipSpace()
	start := p.pos
	var n *Node
	switch r := p.peek(); {
	case r == '{':
		return p.object()
	case p.lang == values:
		return p.expression()
	case r == '$':
		n = p.reference()
	case closingQuotes[r] != 0:
		n = p.quoted()
	case p.take("[") != "":
		n = &Node{Kind: List, Args: p.items("]", p.argument)}
	}
	rest := p.restOfArgument()
	switch {
	case n != nil && rest == "":
		return n
	case n != nil || strings.Contains(rest, "$"):
		return &Node{Kind: Unusable, Name: p.src[start:p.pos]}
	case rest == "":
		return p.unexpected("an argument")
	}
	var v any
	if json.Unmarshal([]byte(rest), &v) != nil {
		v = rest
	}
	return literal(v)
}

// restOfArgument consumes text up to the comma or bracket that ends an argument.
func (p *parser) restOfArgument() string {
	open := 0
	return strings.TrimSpace(p.takeWhile(func(r rune) bool {
		switch r {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		return open > 0 || open == 0 && r != ','
	}))
}

func (p *parser) object() *Node {
	var v any
	dec := json.NewDecoder(strings.NewReader(p.src[p.pos:]))
	if dec.Decode(&v) != nil {
		return p.unexpected("a JSON object")
	}
	p.pos += int(dec.InputOffset())
	return literal(v)
}
