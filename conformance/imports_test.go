package conformance

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cellward/cellward/"

// mayImport says which top-level folders each may use, besides itself.
var mayImport = map[string][]string{
	"cmd":       {"gateway", "cell", "seam", "did", "proto"},
	"cell":      {"raftstore", "seam", "did", "proto"},
	"gateway":   {"did", "proto"},
	"seam":      {"did", "proto"},
	"raftstore": {},
	"docs":      {"gateway", "did", "proto"}, // the examples, which use what any program can
	"did":       {},
	"proto":     {},
}

// groups orders the names under cell/internal. A package imports only from its own group and earlier ones.
var groups = []string{"text", "client", "kernel", "manifest", "org", "agent", "work", "lab", "health", "apply", "node"}

// groupOf returns the place in groups of a package under cell/internal, or -1.
func groupOf(pkg string) int {
	group, _, _ := strings.Cut(strings.TrimPrefix(pkg, "cell/internal/"), "/")
	return slices.Index(groups, group)
}

// forbidden says why one of our packages may not import another, or "".
func forbidden(from, to string) string {
	top := func(pkg string) string { return strings.Split(pkg, "/")[0] }
	switch {
	case strings.HasPrefix(from, "cell/world") && !strings.HasPrefix(to, "cell/world") && to != "did/canon":
		return "the simulation engine is a library that stands alone"
	case strings.HasPrefix(from, "cell/internal/") && groupOf(from) < 0:
		return "it is in no group"
	case strings.HasPrefix(from, "cell/internal/") && strings.HasPrefix(to, "cell/internal/") &&
		groupOf(to) > groupOf(from):
		return "a group reaches a later one only through what modules give"
	case (top(from) == "cmd" || from == "conformance/standins") && to == "conformance/scripted": // They run its servers.
	case from == "conformance/harness", from == "conformance/scenario": // They run whole cells, for tests alone.
	case top(from) != top(to) && !slices.Contains(mayImport[top(from)], top(to)):
		return "imports run one way: cmd to gateway and cell, cell to raftstore and seam"
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != ".." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "testdata") {
			return filepath.SkipDir
		}
		if filepath.ToSlash(path) == "../conformance/peers" { // a module of its own, and no part of the product
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "../")
		for _, spec := range file.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				checked++
				if forbidden(from, to) != "" {
					t.Errorf("%s may not import %s: %s", path, to, forbidden(from, to))
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if checked < 100 || forbidden("cell/internal/kernel/ask", "cell/internal/agent/body") == "" ||
		forbidden("gateway", "cell") == "" {
		t.Fatalf("the rule is not biting: %d imports were checked", checked)
	}
}
