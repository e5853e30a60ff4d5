package app

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const repo = "../../../.."

// A page is what the tests need of a Markdown file.
type page struct {
	anchors, links, spans []string
	blocks                []block
}

// A block is fenced code, with the anchor of the heading above it.
type block struct{ section, language, text string }

// manual returns every Markdown file, by its path in the repository.
func manual(t *testing.T) map[string]*page {
	pages := make(map[string]*page)
	check(t, fs.WalkDir(os.DirFS(repo), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != "." && (d.Name() == "node_modules" || d.Name()[0] == '.'):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			pages[path] = readPage(path)
		}
		return nil
	}))
	return pages
}

func readPage(path string) *page {
	p, source := &page{}, must(os.ReadFile(filepath.Join(repo, path)))
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	visit(root, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.Heading:
			p.addAnchor(plainText(n, source))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, strings.ReplaceAll(plainText(n, source), "\n", " "))
		case *ast.FencedCodeBlock:
			b := block{language: string(n.Language(source)), text: string(n.Lines().Value(source))}
			if len(p.anchors) > 0 {
				b.section = p.anchors[len(p.anchors)-1]
			}
			p.blocks = append(p.blocks, b)
		}
	})
	return p
}

func visit(root ast.Node, each func(ast.Node)) {
	each(root)
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		visit(n, each)
	}
}

func plainText(root ast.Node, source []byte) (plain string) {
	visit(root, func(n ast.Node) {
		if n, ok := n.(*ast.Text); ok {
			plain += string(n.Value(source))
		}
	})
	return plain
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	slug := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := slug
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprint(slug, "-", n)
	}
	p.anchors = append(p.anchors, anchor)
}

// A step is a line that a page has its reader type, and what it shows in answer.
type step struct {
	line   string
	prompt bool // it is typed at the prompt of up, and not into a shell
	shows  []string
}

func (p *page) steps() (steps []step) {
	for _, b := range p.blocks {
		steps = append(steps, b.steps()...)
	}
	return steps
}

// steps returns each line of an sh block, and each of any other that follows "$ " or "one> ".
func (b block) steps() (steps []step) {
	for line := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(b.text), "\\\n", ""), "\n") {
		command, inShell := strings.CutPrefix(line, "$ ")
		words, atPrompt := strings.CutPrefix(line, "one> ")
		switch {
		case line == "":
		case inShell || b.language == "sh":
			command, _, _ = strings.Cut(command, "  # ")
			steps = append(steps, step{line: strings.TrimSpace(command)})
		case atPrompt:
			steps = append(steps, step{line: words, prompt: true})
		case len(steps) > 0:
			last := &steps[len(steps)-1]
			last.shows = append(last.shows, line)
		}
	}
	return steps
}
