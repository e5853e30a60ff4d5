package conformance

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// unplain says how a statement or a call does more than one thing, or "".
func unplain(node ast.Node) string {
	var header ast.Stmt
	switch n := node.(type) {
	case *ast.IfStmt:
		header = n.Init
	case *ast.SwitchStmt:
		header = n.Init
	case *ast.TypeSwitchStmt:
		header = n.Init
	case *ast.CallExpr:
		if name := types.ExprString(n.Fun); (name == "errors.Join" || name == "cmp.Or") && callsOnTx(n.Args) > 1 {
			return name + " runs each call on the transaction though the one before has failed; return at each error"
		}
	}
	if header != nil && !onlyPrepares(header) {
		return "an effect hides in this header; give it a line of its own"
	}
	return ""
}

// onlyPrepares reports whether a header declares variables, or takes a result that ends in an err or an ok.
func onlyPrepares(header ast.Stmt) bool {
	assignment, ok := header.(*ast.AssignStmt)
	if !ok {
		return false
	}
	last := types.ExprString(assignment.Lhs[len(assignment.Lhs)-1])
	isResult := len(assignment.Rhs) == 1 && (last == "err" || last == "ok")
	return assignment.Tok == token.DEFINE || assignment.Tok == token.ASSIGN && isResult
}

// callsOnTx counts the expressions that are calls with a transaction, which is always named tx, among their arguments.
func callsOnTx(expressions []ast.Expr) (count int) {
	isTx := func(e ast.Expr) bool { return types.ExprString(e) == "tx" }
	for _, e := range expressions {
		if call, ok := e.(*ast.CallExpr); ok && slices.ContainsFunc(call.Args, isTx) {
			count++
		}
	}
	return count
}

func TestOneStatementDoesOneThing(t *testing.T) {
	checked, files := 0, token.NewFileSet()
	err := filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != ".." && (d.Name()[0] == '.' || d.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		checked++
		for node := range ast.Preorder(file) {
			if why := unplain(node); why != "" {
				t.Errorf("%s: %s", files.Position(node.Pos()), why)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func TestWhichStatementsArePlain(t *testing.T) {
	for statement, want := range map[string]bool{
		"if x := f(); x > 0 {}":                 true,
		"if err = f(); err != nil {}":           true,
		"if s.file, err = f(); err != nil {}":   true,
		"switch x := f(); x {}":                 true,
		"return errors.Join(f(tx), g.Close())":  true,
		"if f(); done {}":                       false,
		"if n++; n > 1 {}":                      false,
		"if n += 2; n > 1 {}":                   false,
		"if s.done = f(); s.done {}":            false,
		"if xs = append(xs, x); len(xs) > 1 {}": false,
		"if n, err = n+1, f(); err != nil {}":   false,
		"switch f(); x {}":                      false,
		"switch f(); x.(type) {}":               false,
		"return errors.Join(f(tx), t.g(tx, x))": false,
		"return cmp.Or(f(tx), g(tx))":           false,
	} {
		body, err := parser.ParseExpr("func() {" + statement + "}")
		if err != nil {
			t.Fatal(err)
		}
		plain := !slices.ContainsFunc(slices.Collect(ast.Preorder(body)), func(n ast.Node) bool { return unplain(n) != "" })
		if plain != want {
			t.Errorf("%s: plain is %t, and should be %t", statement, plain, want)
		}
	}
}
