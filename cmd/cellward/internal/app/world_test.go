package app

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAWorldIsPlayedInACellAndReplayedWithout(t *testing.T) {
	sh := newShell(t)
	sh.write("race.json", string(must(os.ReadFile("../../../../docs/examples/worlds/race.json"))))
	sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	sh.ok("", "level open f:lab --yes")
	sh.ok("", "level open f:lab/r:track --yes")
	sh.ok("Noted", "ask --cell two librarian, share that sprint")
	sh.fails(exitUsage, "ENTITY=PLAYER", "world start race.json --seat alice")
	sh.fails(exitFailed, "it has alice, bob", "world start race.json --seat carol=echo")

	const start = "world start race.json --scope f:lab/r:track --seed 42 --seat bob=librarian@two --seat "
	ended := sh.ok("ended by finish_line in round 5. The winner is alice.", start+"alice=policy:first-valid")
	id := strings.TrimSpace(sh.ok("", start+"alice=person:owner"))
	for round := range 5 {
		sh.until(fmt.Sprintf("after round %d.\nIt is the turn of alice", round), "world show "+id)
		sh.ok("Played", "world play "+id+" sprint")
	}
	hash := strings.Fields(ended)[len(strings.Fields(ended))-1]
	sh.until(hash, "world show "+id)
	sh.ok("finished", "world ls")
	sh.ok(hash, "world export -o run.json "+id)
	sh.ok("The run matches its recording. State hash: "+hash, "world replay run.json")
}
