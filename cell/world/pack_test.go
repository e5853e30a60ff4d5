package world_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cellward/cellward/cell/world"
)

const meta = `{"name": "race", "contract_version": "1.0"}`

func memory(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, memory(files)))
	return dir
}

func zipped(t *testing.T, files map[string]string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	must(t, archive.AddFS(memory(files)))
	must(t, archive.Close())
	return filepath.Join(folder(t, map[string]string{"w.simworld": b.String()}), "w.simworld")
}

func TestPack(t *testing.T) {
	var first, second bytes.Buffer
	must(t, world.Kernel{}.Pack(&first,
		folder(t, map[string]string{"meta.json": meta, "template.json": race, "viz/a/b.html": "<p>", "notes.txt": ""})))
	path := filepath.Join(folder(t, map[string]string{"w.simworld": first.String()}), "w.simworld")
	must(t, world.Kernel{}.Pack(&second, path))
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("packing a pack changes it")
	}

	archive, err := zip.NewReader(bytes.NewReader(first.Bytes()), int64(first.Len()))
	must(t, err)
	var names []string
	for _, f := range archive.File {
		names = append(names, f.Name)
	}
	if want := []string{"meta.json", "overview.md", "template.json", "viz/a/b.html"}; !slices.Equal(names, want) {
		t.Errorf("the pack has %q", names)
	}
	for _, path := range []string{path, zipped(t, map[string]string{"race/meta.json": meta, "race/template.json": race})} {
		w, err := world.Kernel{Seed: 42}.Simulate(t.Context(), path)
		must(t, err)
		if w.Round() != 5 {
			t.Errorf("%s ran %d rounds", path, w.Round())
		}
	}
}

func TestPacksThatAreRefused(t *testing.T) {
	for mentions, files := range map[string]map[string]string{
		"no meta.json":          {"template.json": race},
		"no template.json":      {"meta.json": meta},
		"contract_version: is":  {"meta.json": `{"name": "x"}`, "template.json": race},
		"name: is required":     {"meta.json": `{"contract_version": "1.0"}`, "template.json": race},
		`"3.0" of the template`: {"meta.json": strings.Replace(meta, "1.0", "3.0", 1), "template.json": race},
		"format version 2":      {"meta.json": strings.Replace(meta, "{", `{"pack_version": 2, `, 1), "template.json": race},
		"primitives/":           {"meta.json": meta, "template.json": race, "primitives/x.py": ""},
	} {
		for _, path := range []string{folder(t, files), zipped(t, files)} {
			_, err := world.ReadTemplate(path)
			wantError(t, err, mentions)
		}
	}
	_, err := world.ReadTemplate(zipped(t, map[string]string{
		"meta.json": meta, "template.json": strings.Repeat(" ", 65<<20),
	}))
	wantError(t, err, "64 MiB")
}
