package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// wantOnly fails the test unless path is all that its directory has.
func wantOnly(t *testing.T, path, contents string, mode fs.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != contents {
		t.Fatalf("the file has %q, %v; want %q", got, err, contents)
	}
	if info, _ := os.Stat(path); info.Mode() != mode {
		t.Errorf("its mode is %v, want %v", info.Mode(), mode)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("its directory has %v", entries)
	}
}

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "seat")
	if err := WritePrivate(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	broken := errors.New("the stream broke")
	err := Write(path, 0o644, func(w io.Writer) error {
		if info, _ := w.(*os.File).Stat(); info.Mode() != Private {
			t.Errorf("while it is written its mode is %v", info.Mode())
		}
		fmt.Fprint(w, "half")
		return broken
	})
	if !errors.Is(err, broken) {
		t.Fatalf("got %v, want %v", err, broken)
	}
	wantOnly(t, path, "old", Private)

	if err := Write(path, 0o644, Bytes([]byte("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, "new", 0o644)
}

func TestOneOfManyCreatesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	created := make(chan string, 8)
	var all sync.WaitGroup
	for i := range cap(created) {
		all.Go(func() {
			contents := fmt.Sprint("key ", i)
			if err := CreatePrivate(path, []byte(contents)); err == nil {
				created <- contents
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if len(created) != 1 {
		t.Fatalf("%d created it", len(created))
	}
	wantOnly(t, path, <-created, Private)
}

func TestAPathThatCannotBeWrittenIsNamed(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing", "backup")
	for path, want := range map[string]string{
		dir:     dir + " is not a regular file",
		missing: "write " + missing + ": no such file",
	} {
		if err := Write(path, Private, Bytes(nil)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
