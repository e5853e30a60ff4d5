package audit

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did"
)

type proofFixture struct {
	Leaves                 []fixtures.Hex
	Roots                  []hexHash
	Inclusion, Consistency []struct {
		Index, Earlier, Size uint64
		Proof                []hexHash
		Holds                bool
	}
	Attached map[string]Text
	Facts    []struct {
		Fact
		Subject, Leaf string
	}
}

func proofVectors(t *testing.T) (f proofFixture) {
	fixtures.Load(t, "record-proofs.json", &f)
	for i := range f.Facts {
		f.Facts[i].Fact.Subject = []byte(f.Facts[i].Subject)
	}
	return f
}

func TestProofFixtures(t *testing.T) {
	f := proofVectors(t)
	roots := hashesOf(f.Roots)
	var log memoryLog
	for i, leaf := range f.Leaves {
		log = append(log, must(tlog.StoredHashes(int64(i), leaf, log))...)
	}
	for size, want := range roots {
		if got := must(tlog.TreeHash(int64(size), log)); got != want {
			t.Errorf("the root of %d leaves is %v, want %v", size, got, want)
		}
	}
	for _, c := range f.Inclusion {
		err := tlog.CheckRecord(hashesOf(c.Proof), int64(c.Size), roots[c.Size],
			int64(c.Index), tlog.RecordHash(f.Leaves[c.Index]))
		if (err == nil) != c.Holds {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, c := range f.Consistency {
		earlier, later := Checkpoint{Size: c.Earlier, Root: roots[c.Earlier]}, Checkpoint{Size: c.Size, Root: roots[c.Size]}
		if err := later.Extends(earlier, hashesOf(c.Proof)); (err == nil) != c.Holds {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, c := range f.Facts {
		if got := must(c.Fact.Leaf()); string(got) != c.Leaf {
			t.Errorf("got  %s\nwant %s", got, c.Leaf)
		}
	}
}

func TestExportFixtures(t *testing.T) {
	var f struct {
		Seed              fixtures.Hex
		DID               did.DID
		Accepted, Refused []struct {
			Why                       string
			Lines                     []string
			Facts, Erased, Line, Fact uint64
		}
	}
	fixtures.Load(t, "record-exports.json", &f)
	var facts []Fact
	for _, c := range proofVectors(t).Facts {
		facts = append(facts, c.Fact)
	}
	facts[len(facts)-1].Attached = proofVectors(t).Attached
	for _, c := range f.Accepted {
		file := strings.Join(c.Lines, "")
		r, err := Verify(strings.NewReader(file), f.DID)
		if err != nil || r.Facts != c.Facts || r.Erased != c.Erased {
			t.Errorf("%s: got %+v, %v", c.Why, r, err)
		}
		if r.format != formatVersion || r.Erased > 0 { // which are only read
			continue
		}
		if written, _ := export(must(did.KeyFromSeed(f.Seed)), facts, r.Selection); string(written) != file {
			t.Errorf("%s: wrote\n%swant\n%s", c.Why, written, file)
		}
	}
	for _, c := range f.Refused {
		_, err := Verify(strings.NewReader(strings.Join(c.Lines, "")), f.DID)
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Line != c.Line || fault.Fact != c.Fact {
			t.Errorf("%s: got %#v, want line %d and fact %d", c.Why, err, c.Line, c.Fact)
		}
	}
}
