package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readsFiles is a command that lists, in its first argument, which of the rest and of its node's files it can read.
const readsFiles = `
report=$1; shift
for path in "$@" /proc/$PPID/environ /proc/$PPID/cwd/$2 /proc/$PPID/root$PWD/$2; do
	cat "$path" >/dev/null 2>&1 && echo "$path"
done >"$report.part"
mv "$report.part" "$report"`

func TestACommandCannotReadTheCell(t *testing.T) {
	sh := newShell(t)
	check(t, os.Mkdir(filepath.Join(sh.dir, "out"), 0o700))
	sh.put("out/note", "for anyone")
	up := sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	up.interrupt()

	var kept []string // every file of both cells, and the saved seats
	for _, root := range []string{".cellward", "config"} {
		check(t, filepath.WalkDir(filepath.Join(sh.dir, root), func(path string, d os.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				kept = append(kept, strings.TrimPrefix(path, sh.dir+"/"))
			}
			return err
		}))
	}
	for _, name := range []string{"secret", "owner.seat", "raft.db", "two/", "config/cellward/"} {
		if !strings.Contains(strings.Join(kept, " "), name) {
			t.Fatalf("%s is not among %v", name, kept)
		}
	}
	command := func(report string) string {
		return fmt.Sprintf(`[sh, -c, %q, sh, %s, out/note, %s]`, readsFiles, report, strings.Join(kept, ", "))
	}
	sh.put("m.yaml", "mcp_servers:\n- {name: kept, command: "+command("out/kept")+"}\n"+
		"- {name: free, sandbox: {off: true}, command: "+command("out/free")+"}\n")
	sh.start("up --manifest m.yaml").awaits("Try:")

	report := func(name string) (text []byte) {
		eventually(t, "the command has run", func() bool {
			text, _ = os.ReadFile(filepath.Join(sh.dir, "out", name)) // It is not there until then.
			return text != nil
		})
		return text
	}
	if read := string(report("kept")); read != "out/note\n" {
		t.Errorf("in its sandbox, a command read:\n%s", read)
	}
	if read := string(report("free")); !strings.Contains(read, "secret") || !strings.Contains(read, "owner.seat") {
		t.Errorf("with no sandbox, a command read only:\n%s", read)
	}
}
