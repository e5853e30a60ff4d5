// Package pack reads and writes a world with its description: a folder, or a
// .simworld zip, of meta.json, overview.md, template.json and perhaps viz/.
package pack

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/limits"
)

// version is the newest pack_version that is read, and the one written. A pack
// with none is version 1.
const version = 1

const (
	metaFile     = "meta.json"
	overviewFile = "overview.md"
	templateFile = "template.json"
)

// A Pack is a world's files, in memory.
type Pack struct {
	Template []byte

	meta   map[string]any    // nil for a bare template
	extras map[string][]byte // the other files, by path
}

// Read reads a folder, a zip or a bare template.
func Read(path string) (*Pack, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	p, err := readOpen(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func readOpen(f *os.File) (*Pack, error) {
	if info, err := f.Stat(); err == nil && info.IsDir() {
		root, err := os.OpenRoot(f.Name()) // so that no link leads out of the folder
		if err != nil {
			return nil, err
		}
		defer root.Close()
		return readFS(root.FS())
	}
	// A template past its limit is cut just past it, for the compiler to refuse.
	text, err := io.ReadAll(io.LimitReader(f, limits.TemplateBytes+1))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(text, []byte("PK")) {
		return &Pack{Template: text, extras: map[string][]byte{}}, nil
	}
	rest, err := io.ReadAll(io.LimitReader(f, int64(limits.PackBytes+1-len(text))))
	if err != nil {
		return nil, err
	}
	text = append(text, rest...)
	if len(text) > limits.PackBytes {
		return nil, errTooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(text), int64(len(text)))
	if err != nil {
		return nil, err
	}
	return readFS(inside(archive))
}

var errTooLarge = fmt.Errorf("the pack has more than %d MiB or %d files", limits.PackBytes>>20, limits.PackFiles)

// inside returns the folder that was zipped, if the zip holds that and not its contents.
func inside(archive fs.FS) fs.FS {
	if _, err := fs.Stat(archive, metaFile); err == nil {
		return archive
	}
	if found, _ := fs.Glob(archive, "*/"+metaFile); len(found) == 1 {
		if sub, err := fs.Sub(archive, strings.TrimSuffix(found[0], "/"+metaFile)); err == nil {
			return sub
		}
	}
	return archive
}

func readFS(files fs.FS) (*Pack, error) {
	if _, err := fs.Stat(files, "primitives"); err == nil {
		return nil, errors.New("the pack has primitives/, which is Python and cannot run here; register the mechanics in Go")
	}
	r := reader{files: files, room: limits.PackBytes, read: map[string][]byte{}}
	for _, name := range []string{metaFile, templateFile} {
		if err := r.file(name); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the pack has no %s", name)
		} else if err != nil {
			return nil, err
		}
	}
	for _, err := range []error{r.file(overviewFile), fs.WalkDir(files, "viz", r.visit)} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	meta, err := readMeta(r.read[metaFile])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", metaFile, err)
	}
	return &Pack{Template: r.read[templateFile], meta: meta, extras: r.read}, nil
}

// reader reads the files of a pack within the limits.
type reader struct {
	files   fs.FS
	room    int
	visited int
	read    map[string][]byte
}

func (r *reader) visit(name string, entry fs.DirEntry, err error) error {
	r.visited++
	if err == nil && r.visited > limits.PackFiles {
		return errTooLarge
	}
	if err != nil || !entry.Type().IsRegular() {
		return err
	}
	return r.file(name)
}

func (r *reader) file(name string) error {
	f, err := r.files.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if r.read[name], err = io.ReadAll(io.LimitReader(f, int64(r.room)+1)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r.room -= len(r.read[name])
	if r.room < 0 {
		return errTooLarge
	}
	return nil
}

func readMeta(text []byte) (map[string]any, error) {
	var meta map[string]any
	root, ok := doc.Parse(text)
	if ok {
		const upgrade = "Use a newer release of Cellward."
		meta = root.Map()
		root.Get("name").Name()
		if n := root.Get("contract_version"); !engine.Understood(n.Name()) {
			n.Fail(upgrade, "version %s of the template format is not supported", doc.Quote(n.Text("")))
		}
		if n := root.Get("pack_version"); n.Int(version) > version {
			n.Fail(upgrade, "the pack has format version %d, and this release reads up to %d", n.Int(0), version)
		}
	}
	if issues := doc.Issues(root); len(issues) > 0 {
		return nil, errors.New(issues[0].String())
	}
	return meta, nil
}

// Describe completes the pack's meta.json and overview.md from what its template
// says of itself.
func (p *Pack) Describe(name, description, rules string) (err error) {
	if p.meta == nil {
		p.meta = map[string]any{"name": name, "contract_version": engine.ContractVersion}
	}
	p.meta["pack_version"] = version
	if p.extras[overviewFile] == nil {
		paragraphs := slices.DeleteFunc([]string{"# " + name, description, rules}, func(s string) bool { return s == "" })
		p.extras[overviewFile] = []byte(strings.Join(paragraphs, "\n\n") + "\n")
	}
	p.extras[metaFile], err = json.MarshalIndent(p.meta, "", "  ")
	return err
}

// Write writes a described pack as a zip, in a fixed order and with a fixed date.
func (p *Pack) Write(out io.Writer) error {
	files := maps.Clone(p.extras)
	files[templateFile] = p.Template
	archive := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.CreateHeader(&zip.FileHeader{
			Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC),
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}
