package app

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/did"
)

// A loneCell is a cell of one node, and how a command finds it.
type loneCell struct {
	at, did string
	node    *job
}

func (sh *shell) startCell(name string, offset int) loneCell {
	c := loneCell{at: " --cell " + name, node: sh.start("serve --cell " + name + " --dir " + name + sh.ports(offset))}
	sh.awaitReady(offset)
	sh.ok("", "login --url "+sh.addr(offset)+" --secret-file "+name+"/cell.secret")
	var cell struct{ DID string }
	check(sh.t, json.Unmarshal([]byte(sh.ok("", "status --json"+c.at)), &cell))
	c.did = cell.DID
	return c
}

func TestPeeringIsTwoPastes(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	one, two := sh.startCell("one", 0), sh.startCell("two", 1)
	sh.ok("confirmed", "peer add --yes"+one.at, sh.ok("two="+two.did+"@"+sh.addr(201), "peer invite"+two.at))
	sh.start("peer check two" + one.at).awaits("refuses")
	sh.ok("confirmed", "peer add --yes"+two.at, " "+sh.ok("one="+one.did+"\n", "peer invite --no-address"+one.at)+"\r\n")
	sh.ok("hello", "ask echo@one, hello"+two.at)
	sh.ok("Nothing needs to be opened", "peer check two"+one.at)
	sh.ok("quic, open already", "peer check one"+two.at)

	sh.ok("whole record", "record export -o one.jsonl"+one.at)
	sh.ok("the witness that you gave", "record verify one.jsonl --witness "+two.did)
	sh.fails(exitFailed, "no cosignature", "record verify one.jsonl --witness "+string(did.NewKey().DID()))
	sh.fails(exitUsage, "--witness", "record verify one.jsonl --witness two")

	two.node.interrupt()
	dark := sh.start("peer check two" + one.at).awaits("Open UDP or TCP from each of our nodes to " + sh.addr(201))
	if dark.status() != exitFailed {
		t.Error(dark)
	}
}

func TestCellsMeetAtARelay(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	one, two := sh.startCell("one", 0), sh.startCell("two", 1)
	sh.fails(exitUsage, "at least two cells", "relay "+one.did)
	sh.fails(exitUsage, "did", "relay one two")
	relay := sh.start("relay --listen " + sh.addr(300) + " " + one.did + " " + two.did).awaits("relaying")
	sh.fails(exitFailed, "needs its DID", "peer add two=relay://"+sh.addr(300)+one.at)
	sh.ok("confirmed", "peer add --yes"+one.at, sh.ok("", "peer invite --relay "+sh.addr(300)+two.at))
	sh.ok("confirmed", "peer add --yes"+two.at, sh.ok("", "peer invite --relay "+sh.addr(300)+one.at))
	sh.ok("hello", "ask echo@one, hello"+two.at)
	if relay.interrupt() != exitDone {
		t.Error(relay)
	}
}

func TestAUsersOwnCellsAreDrilledAfterAYes(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.start(fmt.Sprint("up --port ", sh.port)).awaits("Try:")
	sh.ok("hello", "ask echo@two, hello")
	sh.fails(exitUsage, "takes no drill's name", "drill partition --peer two")
	sh.fails(exitUsage, "goes with --peer", "drill --yes")
	sh.fails(exitFailed, "three is not", "drill --peer three")

	drill := sh.start("drill --peer two --also-from two --asks 5").awaits("begins when this has its Yes")
	drill.awaits("Cut the seam for at most 1m0s")
	if strings.Contains(sh.ok("", "peer ls"), "cut until") {
		t.Fatal("the seam was cut before the Yes")
	}
	sh.ok("is cut", "yes "+strings.Fields(drill.stderr.String())[1])
	if drill.awaits("The lead has moved").awaits("Passed: 10 asks parked").status() != exitDone {
		t.Fatal(drill)
	}

	t.Log("the cut ends by itself if the command dies")
	sh.ok("hello", "ask echo@two, hello")
	drill = sh.start("drill --peer two --yes --asks 1000 --for 2s").awaits("is cut.")
	check(t, drill.cmd.Process.Kill())
	sh.ok("hello", "ask echo@two, hello")
}
