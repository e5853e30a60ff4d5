package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	cell, stranger = must(did.KeyFromSeed(make([]byte, 32))), must(did.KeyFromSeed(bytes.Repeat([]byte{1}, 32)))

	whole, floor = Selection{}, Selection{Scope: "u:one/f:ops"}
	period       = Selection{Since: second(3), Until: second(8)}
)

func second(n int) string { return Time(time.Unix(1893456000+int64(n), 0)) }

func someFacts(n int) (facts []Fact) {
	for i := 1; i <= n; i++ {
		facts = append(facts, Fact{
			Seq: uint64(i), Kind: "ask.asked", At: second(i), Chain: []string{"cell", `é,"subject":`},
			Marker: "m1", Ref: "asks/a",
			Scope:   []string{"u:one", "u:one/f:ops", "u:one/f:ops2", "u:one/f:ops/r:lab"}[i%4],
			Subject: fmt.Appendf(nil, `{"n":%d,"subject":1.0}`, i),
		})
	}
	return facts
}

type memoryLog []tlog.Hash

func (l memoryLog) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, l[i])
	}
	return hashes, nil
}

// export writes a selection of facts, and returns the seq on each line too.
func export(key *did.Key, facts []Fact, s Selection) (file []byte, seqs []uint64) {
	var log memoryLog
	for i, f := range facts {
		log = append(log, must(tlog.StoredHashes(int64(i), must(f.Leaf()), log))...)
	}
	c := Checkpoint{Epoch: 1, Size: uint64(len(facts)), Root: must(tlog.TreeHash(int64(len(facts)), log))}
	must(0, c.Sign(key))
	var out bytes.Buffer
	w := must(NewWriter(&out, key, Header{Cell: "one", DID: key.DID(), At: second(59), Selection: s, Checkpoint: c}))
	seqs = []uint64{0}
	for _, f := range facts {
		if s.Has(f) {
			must(0, w.Add(f, log))
			seqs = append(seqs, f.Seq)
		}
	}
	must(0, w.Close())
	return out.Bytes(), append(seqs, 0)
}

func linesOf(file []byte) [][]byte { return slices.Collect(bytes.Lines(file)) }

func faultOf(t *testing.T, parts ...[]byte) Fault {
	t.Helper()
	file := slices.Concat(parts...)
	_, err := Verify(bytes.NewReader(file), cell.DID())
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		t.Fatalf("got %v, want a fault in\n%.5000s", err, file)
	}
	return *fault
}

func TestExportsOfEverySizeVerify(t *testing.T) {
	for n := 1; n <= 66; n++ {
		for s, want := range map[Selection]int{whole: n, floor: (n + 1) / 2, period: min(max(n-2, 0), 5)} {
			file, _ := export(cell, someFacts(n), s)
			r, err := Verify(iotest.HalfReader(bytes.NewReader(file)), "")
			if err != nil || r.Facts != uint64(want) || r.DID != cell.DID() || r.Selection != s {
				t.Fatalf("%d facts, %+v: got %+v, %v", n, s, r, err)
			}
		}
	}
}

func TestAnyChangedByteFailsOnItsLine(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for _, s := range []Selection{whole, floor} {
		file, seqs := export(cell, someFacts(5), s)
		for i := range file {
			line := bytes.Count(file[:i], []byte("\n"))
			changes := [][]byte{{file[i] ^ 1<<dice.IntN(8)}, {}, {" \t\r0"[dice.IntN(4)], file[i]}}
			fault := faultOf(t, file[:i], changes[dice.IntN(len(changes))], file[i+1:])
			if fault.Line != uint64(line+1) || s.Whole() && fault.Fact != seqs[line] {
				t.Fatalf("%+v: byte %d, on line %d, gave %+v", s, i, line+1, fault)
			}
		}
	}
}

func TestLinesCannotBeRemovedAddedRepeatedOrMoved(t *testing.T) {
	for _, s := range []Selection{whole, floor, period} {
		file, seqs := export(cell, someFacts(9), s)
		other, _ := export(cell, someFacts(10), Selection{Scope: "u:one/f:ops2"})
		lines := linesOf(file)
		for i, line := range lines {
			without := slices.Delete(slices.Clone(lines), i, i+1)
			// Nothing after the last fact of a selection says which one it was.
			if fault := faultOf(t, without...); fault.Fact != seqs[i] && (s.Whole() || i != len(lines)-2) {
				t.Errorf("%+v: without fact %d: %+v", s, seqs[i], fault)
			}
			for j := range lines {
				faultOf(t, slices.Insert(slices.Clone(lines), j+1, line)...)
				if j != i {
					faultOf(t, slices.Insert(slices.Clone(without), j, line)...)
				}
			}
			for _, added := range append(linesOf(other), []byte("\n"), []byte("{}\n")) {
				faultOf(t, slices.Insert(slices.Clone(lines), i+1, added)...)
				faultOf(t, slices.Insert(slices.Clone(without), i, added)...)
			}
		}
	}
}

func TestAnEndCutOffFails(t *testing.T) {
	for _, s := range []Selection{whole, floor} {
		file, _ := export(cell, someFacts(2), s)
		for i := 1; i < len(file); i++ {
			if fault := faultOf(t, file[:i]); !strings.Contains(fault.Cause, "cut off") {
				t.Fatalf("cut at %d: %v", i, fault)
			}
		}
	}
}

// Whoever changes a fact can work out every hash again, but cannot move the signed root.
func TestAForgedFactIsNamedThoughItsProofsAreMadeAfresh(t *testing.T) {
	for _, s := range []Selection{whole, floor} {
		facts := someFacts(13)
		honest, seqs := export(cell, facts, s)
		facts[6].Kind = "ask.failed"
		forged, _ := export(stranger, facts, s)
		at := slices.Index(seqs, 7)
		if fault := faultOf(t, slices.Concat(linesOf(honest)[:at], linesOf(forged)[at:])...); fault.Fact != 7 {
			t.Errorf("%+v: %+v", s, fault)
		}
	}
}

func TestAFactLeftOutOfASelectionFailsThoughTheGapIsClosed(t *testing.T) {
	file, _ := export(cell, someFacts(9), floor)
	lines := slices.Delete(linesOf(file), 2, 3)
	lines[2] = bytes.Replace(lines[2], []byte(`"prev":3`), []byte(`"prev":1`), 1)
	if fault := faultOf(t, lines...); !strings.Contains(fault.Cause, "exported 5 facts, and 4") {
		t.Error(fault)
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	file, _ := export(cell, someFacts(3), whole)
	theirs, _ := export(stranger, someFacts(3), whole)
	replaced := func(from, to string) []byte { return bytes.ReplaceAll(file, []byte(from), []byte(to)) }
	for words, changed := range map[string][]byte{
		"CRLF":                 replaced("\n", "\r\n"),
		"byte order mark":      append([]byte("\ufeff"), file...),
		"UTF-16":               []byte("\xff\xfe{\x00"),
		"export JSON Lines":    []byte("\ufeffseq,at,kind\r\n"),
		"empty":                nil,
		"not an export":        []byte("[1]\n"),
		"use a newer cellward": replaced(`"cellward_record":2`, `"cellward_record":3,"more":[]`),
		"another cell's key":   theirs,
		"header was changed":   bytes.ReplaceAll(theirs, []byte(stranger.DID()), []byte(cell.DID())),
		"trailer was changed":  slices.Concat(append(linesOf(file)[:4], linesOf(theirs)[4])...),
		"longer than 64 MiB":   make([]byte, maxLine+1),
	} {
		if fault := faultOf(t, changed); !strings.Contains(fault.Cause, words) {
			t.Errorf("got %v, want %q", fault, words)
		}
	}
}

func TestAReadErrorIsNoFault(t *testing.T) {
	file, _ := export(cell, someFacts(3), whole)
	for _, n := range []int{0, len(file) / 2, len(file)} {
		_, err := Verify(io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(io.ErrClosedPipe)), "")
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("after %d bytes: %v", n, err)
		}
	}
}

// Only what the cell wrote verifies.
func FuzzVerify(f *testing.F) {
	written := map[string]bool{}
	for _, s := range []Selection{whole, floor, period} {
		file, _ := export(cell, someFacts(4), s)
		written[string(file)] = true
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := Verify(bytes.NewReader(file), cell.DID()); (err == nil) != written[string(file)] {
			t.Fatalf("%v for\n%s", err, file)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	file, _ := export(cell, someFacts(10_000), whole)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		must(Verify(bytes.NewReader(file), cell.DID()))
	}
}
