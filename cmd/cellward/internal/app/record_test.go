package app

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/did"
)

func TestAnExportVerifiesWithNoCellUntilItIsChanged(t *testing.T) {
	sh := newShell(t)
	node := sh.start("serve --dir d" + sh.ports(0))
	sh.awaitReady(0)
	at := " --url " + sh.addr(0) + " --seat-file d/owner.seat"
	for range 3 {
		sh.ok("hello", "ask echo, hello"+at)
	}
	var cell struct{ DID string }
	check(t, json.Unmarshal([]byte(sh.ok("", "status --json"+at)), &cell))
	sh.ok("the whole record of cell one", "record export -o all.jsonl"+at)
	sh.ok(`"format":"csv"`, "record export --json -o all.csv"+at)
	part := sh.ok(`"since":"2`, "record export --since 1h --scope u:one"+at)
	file := sh.read("all.jsonl")
	sh.fails(exitFailed, "not confirmed", "record export -o all.jsonl --scope u:two"+at)
	sh.fails(exitUsage, "is not a time", "record export --since 01/02/2030"+at)
	sh.fails(exitUsage, "jsonl or csv", "record export --format xml"+at)
	if left := must(filepath.Glob(filepath.Join(sh.dir, "*all.jsonl*"))); sh.read("all.jsonl") != file || len(left) != 1 {
		t.Errorf("a failed export changed the file, or left %v", left)
	}
	node.interrupt()

	sh.ok("Signed by "+cell.DID+".\nThat key comes from the file itself. Compare", "record verify all.jsonl")
	sh.ok(`"did_checked":true`, "record verify all.jsonl --json --did "+cell.DID)
	piped := sh.start("record verify -")
	must(io.WriteString(piped.stdin, part))
	check(t, piped.stdin.Close())
	piped.awaits("those within u:one from 2")
	sh.fails(exitFailed, "another cell's key", "record verify all.jsonl --did "+string(did.NewKey().DID()))
	sh.fails(exitUsage, "--did", "record verify all.jsonl --did=")
	sh.fails(exitFailed, "export JSON Lines", "record verify all.csv")
	sh.fails(exitFailed, "no such file", "record verify none")

	sh.write("windows", strings.ReplaceAll(file, "\n", "\r\n"))
	sh.fails(exitFailed, "CRLF", "record verify windows")
	lines := strings.SplitAfter(file, "\n")
	lines[7] = strings.Replace(lines[7], `"kind":"`, `"kind":"x`, 1)
	sh.write("changed", strings.Join(lines, ""))
	sh.fails(exitFailed, "line 8: fact 7 was changed", "record verify changed")
	if j := sh.start("record verify changed --json").awaits(`"fact":7,"line":8,"ok":false`); j.status() != exitFailed {
		t.Error(j)
	}
}
