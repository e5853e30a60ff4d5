package serve

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestTheEnvironmentCannotGiveANodeAGate(t *testing.T) {
	t.Setenv("CELLWARD_DRILL_GATE", "127.0.0.1:1")
	flags := NewCommand("").Flags()
	if err := readEnvironment(flags); err != nil {
		t.Fatal(err)
	}
	if flags.Changed(gateFlag) || strings.Contains(flags.FlagUsages(), gateFlag) {
		t.Error("the flag is set, or listed")
	}
}

func TestPeersFromTheEnvironment(t *testing.T) {
	for _, text := range []string{
		"two=a:1,b:2 three=c:3", "two=a:1, b:2; three=c:3", "two=a:1,b:2,three=c:3", "two=a:1,b:2\nthree=c:3\n",
	} {
		t.Setenv("CELLWARD_PEER", text)
		var flags flagValues
		f := pflag.NewFlagSet("serve", pflag.ContinueOnError)
		flags.declare(f)
		if err := readEnvironment(f); err != nil || !slices.Equal(flags.peers, []string{"two=a:1,b:2", "three=c:3"}) {
			t.Errorf("%q gave %q, %v", text, flags.peers, err)
		}
	}
}
