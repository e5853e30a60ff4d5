package raftstore

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestSurvivorsStandInTurn(t *testing.T) {
	servers := []raft.Server{{ID: "e"}, {ID: "b"}, {ID: "a", Suffrage: raft.Nonvoter}, {ID: "d"}, {ID: "c"}}
	for self, want := range map[raft.ServerID]int{"b": 0, "d": 1, "e": 2} {
		if got := turnToStand(servers, self, "c"); got != want {
			t.Errorf("%s has turn %d, want %d", self, got, want)
		}
	}
}
