package audit

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did"
)

func TestWitnessFixtures(t *testing.T) {
	var f struct {
		DID, Witness did.DID
		Cases        []struct {
			Why, Verdict string
			Lines        []string
			Time         int64
		}
	}
	fixtures.Load(t, "record-witnesses.json", &f)
	for _, c := range f.Cases {
		r, err := Verify(strings.NewReader(strings.Join(c.Lines, "")), f.DID)
		got := "witnessed"
		switch _, isFault := errors.AsType[*Fault](err); {
		case isFault:
			got = "refused"
		case r.Require(f.Witness, true) != nil:
			got = "unwitnessed"
		case r.Require(f.Witness, false) != nil:
			got = "lost"
		case r.Witnessed[0].At.Unix() != c.Time:
			got = "at " + r.Witnessed[0].At.String()
		}
		if got != c.Verdict {
			t.Errorf("%s: it is %s (%v), want %s", c.Why, got, err, c.Verdict)
		}
	}
}

func TestANoteIsReadAsItWasWrittenAndOpensOnlySo(t *testing.T) {
	rng, witness := rand.New(rand.NewPCG(1, 2)), did.NewKey()
	head := func() Head {
		return Head{1 + rng.Uint64N(99), 1 + rng.Uint64N(1<<40), tlog.RecordHash([]byte{byte(rng.Uint32())})}
	}
	for range 50 {
		n := Note{Cell: cell.DID(), Head: head()}
		for _, h := range []*Head{&n.Follows, &n.Lost} {
			if rng.IntN(2) == 0 {
				*h = head()
			}
		}
		signed := must(n.Sign(cell))
		cosigned := must(n.Cosign(signed, witness))
		if w, err := OpenCosigned(cosigned, cell.DID(), witness.DID()); err != nil || w.Note != n {
			t.Fatalf("%+v came back as %+v, %v", n, w, err)
		}
		changed := []byte(cosigned)
		changed[rng.IntN(len(n.text()))] ^= 1 << rng.IntN(8)
		for _, bad := range []string{string(changed), signed, cosigned[:len(n.text())]} {
			if _, err := OpenCosigned(bad, cell.DID(), witness.DID()); err == nil {
				t.Fatalf("this opened:\n%s", bad)
			}
		}
		other := n
		other.Lost = head()
		if _, err := other.Cosign(signed, witness); err == nil {
			t.Fatalf("a witness that holds %+v cosigned\n%s", other, signed)
		}
	}
}
