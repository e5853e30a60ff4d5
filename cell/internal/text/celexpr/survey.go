package celexpr

import (
	"errors"
	"maps"
	"regexp/syntax"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// Item is the step of a Path into any item of a list, or any value of an object.
const Item = "[]"

// A Read is a place in the arguments that an expression reads.
type Read struct {
	Path []string
	// As is "number" or "string" if it is compared with one.
	As string
	// Tested is set if this only asks whether the field is there.
	Tested bool
}

// A survey is what can be told of an expression without evaluating it.
type survey struct {
	path             []string
	reads            []Read
	fields           []field
	readsArgs, loops bool
	err              error
}

type field struct{ name, folded string }

// Reads lists the places that the expression reads, each after the one that it lies in.
func (e *Expr) Reads() []Read { return e.reads }

// Path returns the place that the expression is, if it is no more than that.
func (e *Expr) Path() []string { return e.path }

func surveyOf(root ast.Expr) (s survey, err error) {
	s.path = s.walk(root, paths{"args": {}})
	return s, s.err
}

// paths has the place in the arguments of each variable that is one.
type paths map[string][]string

// walk returns the place that an expression is, or nil.
func (s *survey) walk(e ast.Expr, vars paths) []string {
	switch e.Kind() {
	case ast.IdentKind:
		s.readsArgs = s.readsArgs || e.AsIdent() == "args"
		return vars[e.AsIdent()]
	case ast.SelectKind:
		selection := e.AsSelect()
		path := s.read(s.walk(selection.Operand(), vars), selection.FieldName(), selection.IsTestOnly())
		if !selection.IsTestOnly() {
			return path
		}
	case ast.CallKind:
		return s.call(e.AsCall(), vars)
	case ast.ComprehensionKind:
		s.loop(e.AsComprehension(), vars)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			s.walk(item, vars)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			s.walk(entry.AsMapEntry().Key(), vars)
			s.walk(entry.AsMapEntry().Value(), vars)
		}
	default:
	}
	return nil
}

// read notes a field's name even where it is not known what it is a field of.
func (s *survey) read(of []string, name string, tested bool) []string {
	s.fields = append(s.fields, field{name, fold(name)})
	if of == nil {
		return nil
	}
	path := append(slices.Clone(of), name)
	s.reads = append(s.reads, Read{Path: path, Tested: tested})
	return path
}

func itemOf(list []string) []string {
	if list == nil {
		return nil
	}
	return append(slices.Clone(list), Item)
}

func (s *survey) loop(c ast.ComprehensionExpr, vars paths) {
	s.loops = true
	inner := maps.Clone(vars)
	inner[c.IterVar()] = itemOf(s.walk(c.IterRange(), vars))
	s.walk(c.LoopStep(), inner)
}

func (s *survey) call(c ast.CallExpr, vars paths) []string {
	args := c.Args()
	if c.IsMemberFunction() {
		args = append([]ast.Expr{c.Target()}, args...)
	}
	places := make([][]string, len(args))
	for i, arg := range args {
		places[i] = s.walk(arg, vars)
	}
	switch c.FunctionName() {
	case operators.Index:
		if name, ok := args[1].AsLiteral().(types.String); ok {
			return s.read(places[0], string(name), false)
		}
		return itemOf(places[0])
	case operators.In:
		if name, ok := args[0].AsLiteral().(types.String); ok && places[1] != nil {
			s.fields = append(s.fields, field{string(name), fold(string(name))})
		}
		if items := args[1].AsList().Elements(); len(items) > 0 {
			s.compared(places[0], items[0])
		}
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals,
		operators.Greater, operators.GreaterEquals:
		s.compared(places[0], args[1])
		s.compared(places[1], args[0])
	case overloads.Matches:
		s.err = errors.Join(s.err, checkPattern(args[1]))
	}
	return nil
}

func (s *survey) compared(path []string, with ast.Expr) {
	if path == nil {
		return
	}
	switch with.AsLiteral().(type) {
	case types.Int, types.Uint, types.Double:
		s.reads = append(s.reads, Read{Path: path, As: "number"})
	case types.String:
		s.reads = append(s.reads, Read{Path: path, As: "string"})
	}
}

func checkPattern(e ast.Expr) error {
	pattern, ok := e.AsLiteral().(types.String)
	if !ok {
		return errors.New("matches takes a pattern that is written out, in quotes")
	}
	parsed, err := syntax.Parse(string(pattern), syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err == nil && len(program.Inst) > maxPattern {
		return errors.New("a pattern is too large; use smaller counts, and size() for a length")
	}
	return err
}
