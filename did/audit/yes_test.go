package audit

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/fixtures"
	"github.com/cellward/cellward/did"
)

func TestPasskeyFixtures(t *testing.T) {
	var f struct {
		DID               did.DID
		Accepted, Refused []struct {
			Why, Person, Passkey string
			Lines                []string
			Line, Fact           uint64
		}
	}
	fixtures.Load(t, "record-passkeys.json", &f)
	for _, c := range f.Accepted {
		r, err := Verify(strings.NewReader(strings.Join(c.Lines, "")), f.DID)
		if err != nil || !maps.Equal(r.Signed, map[Signer]uint64{{c.Person, c.Passkey}: 1}) {
			t.Errorf("%s: got %v, %v", c.Why, r.Signed, err)
		}
	}
	for _, c := range f.Refused {
		_, err := Verify(strings.NewReader(strings.Join(c.Lines, "")), f.DID)
		fault, ok := errors.AsType[*Fault](err)
		if !ok || fault.Line != c.Line || fault.Fact != c.Fact || !strings.Contains(fault.Cause, "signed Yes") {
			t.Errorf("%s: got %v", c.Why, err)
		}
	}
}
