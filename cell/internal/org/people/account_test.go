package people

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/did/token"
)

func TestWhateverAProviderCallsSomeoneGivesANameWithRoomForASuffix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := nameFrom(rapid.OneOf(rapid.String(), rapid.StringMatching(`[A-Zé.@ _-]{0,60}`)).Draw(t, "theirs"))
		if err := token.CheckName(name + "-abcdef"); err != nil || nameFrom(name) != name {
			t.Fatalf("%q: %v", name, err)
		}
	})
}
