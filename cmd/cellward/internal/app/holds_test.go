package app

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
)

var yesCommand = regexp.MustCompile(`cellward yes (\w+)`)

// holdIn returns the hold whose yes command is the last in some output.
func holdIn(t *testing.T, printed string) string {
	t.Helper()
	found := yesCommand.FindAllStringSubmatch(printed, -1)
	if found == nil {
		t.Fatalf("no yes command in %s", printed)
	}
	return found[len(found)-1][1]
}

// authenticator returns an app that has scanned an enrolment. A code works once,
// and it has two to give: this time step's and the next's.
func authenticator(printed string) func() string {
	secret := must(url.Parse(regexp.MustCompile(`otpauth://\S+`).FindString(printed))).Query().Get("secret")
	var last time.Time
	return func() string {
		last = last.Add(30 * time.Second)
		if last.Before(time.Now()) {
			last = time.Now()
		}
		return must(totp.GenerateCode(secret, last))
	}
}

func TestHoldsAtTheTerminalAndThePrompt(t *testing.T) {
	sh := newShell(t)
	up := sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	sh.ok("No hold waits", "holds")

	ask := sh.start("ask open floor ops as prod").awaits("cellward yes ")
	id := holdIn(t, ask.stderr.String())
	sh.ok(`arguments  {"mode":"prod","scope":"u:one/f:ops"}`, "holds")
	sh.ok("Holds: 1 open", "status")
	sh.ok("can never be closed", "impact "+id)
	sh.ok("a Yes from owner", "show "+id)
	sh.fails(exitFailed, "is open", "resolve --ran "+id)
	sh.fails(exitUsage, "exactly one", "resolve --ran --retry "+id)
	sh.ok("Opened floor ops", "yes "+id)
	if ask.status() != exitDone || strings.Count(ask.stderr.String(), "cellward yes") != 1 ||
		!strings.HasPrefix(ask.stdout.String(), "Opened") {
		t.Fatal(ask)
	}
	var shown struct {
		AskID string `json:"ask_id"`
	}
	check(t, json.Unmarshal([]byte(sh.ok("", "show --json "+id)), &shown))
	sh.ok("Hold "+id+" is confirmed", "show "+shown.AskID)
	sh.ok("└─ act", "tree --kind objective")

	id = holdIn(t, sh.ok("is open", "level open f:never"))
	sh.ok("will not run", "cancel "+id)
	sh.fails(exitFailed, "is cancelled", "yes "+id)
	sh.ok(id, "holds --status cancelled")
	sh.ok(`"status":"confirmed"`, "level open f:ops/r:bob --experiment --yes --json")
	sh.ok("prod, experiment", "level ls --scope f:ops")
	sh.ok("--cell two", "peer rm one --cell two") // the printed command goes to the same cell
	sh.ok("Done. Tell the URL in $HOOK_URL", "webhook set --yes --url-env HOOK_URL")
	sh.ok("$HOOK_URL", "webhook show")
	sh.ok("is confirmed", "webhook rm --yes")
	sh.ok("No webhook", "webhook show")

	// Another's words reach whoever says Yes whole, and as words.
	sh.ok("is declared", "mark --declare deploy a release went out")
	sh.ok("Next: on deploy", "intention add --interests deploy --gates yes echo,", "ship\x1b[2J it")
	sh.ok("Marked deploy", "mark deploy v2")
	eventually(t, "the run holds", func() bool { return strings.Contains(sh.ok("", "holds"), "intention.run") })
	printed := sh.ok("ship", "holds") + sh.ok("ship", "tree") + sh.ok("ship", "intention ls")
	if strings.Contains(printed, "\x1b") {
		t.Fatal(printed)
	}
	intention := strings.Fields(strings.Split(sh.ok("", "intention ls"), "\n")[1])[0]
	sh.ok("is rested", "intention rest "+intention)
	sh.ok("is standing", "intention restart "+intention)

	say := func(line string) { must(io.WriteString(up.stdin, line+"\n")) }
	say("open floor three\necho, the prompt is free")
	say("Yes  " + holdIn(t, up.awaits("\nthe prompt is free").stdout.String()))
	up.awaits("\nOpened floor three")
	say("open floor four\necho, free again")
	say("cancel " + holdIn(t, up.awaits("\nfree again").stdout.String()))
	up.awaits("cancelled: cancelled by owner")
	say("cancel the order\necho, done")
	up.awaits("\ndone")
	sh.ok("cancel the order", "asks")
}

func TestPeopleAtTheTerminal(t *testing.T) {
	sh := newShell(t)
	sh.start(fmt.Sprint("up --cells one --nodes 1 --port ", sh.port)).awaits("Try:")
	const asOwner = " --seat-file .cellward/one/owner.seat"
	ownersSeat := sh.read(".cellward/one/owner.seat")
	ada := authenticator(sh.ok("▀", "enroll ada"))

	id := holdIn(t, sh.ok("--code CODE", "person master ada"))
	sh.fails(exitFailed, "run `cellward enroll owner` first", "yes "+id)
	code := authenticator(sh.ok("otpauth://totp/", "enroll owner"))
	sh.fails(exitFailed, "needs your authenticator's code", "yes "+id)
	sh.fails(exitFailed, "not confirmed\n", "yes --code 12 "+id)
	sh.ok("ada is a master", "yes "+id+" --code "+code())

	sh.fails(exitUsage, "--code", "login ada")
	sh.fails(exitFailed, "has the seat of owner", "login ada --code 12"+asOwner)
	sh.fails(exitFailed, "not confirmed\n", "login ada --code 12")
	sh.ok("-owner.seat", "login --secret-file .cellward/one/cell.secret")
	sh.ok("-ada.seat", "login --person Ada --code "+ada())
	if sh.read(".cellward/one/owner.seat") != ownersSeat {
		t.Fatal("a login overwrote up's seat")
	}

	// With a second master, a grave act takes two people.
	id = holdIn(t, sh.ok("waits for  a Yes from owner", "enroll lin"))
	sh.fails(exitFailed, "this seat is ada's, and it waits for a Yes from owner", "yes "+id)
	sh.ok("lin is enrolled", "yes "+id+asOwner)
	id = holdIn(t, sh.ok("It works once this hold is confirmed", "enroll lin"+asOwner))
	sh.fails(exitFailed, "this seat is ada's, and it waits for the authenticator code of owner", "yes "+id)
	sh.ok("waits for  the click of ada", "yes "+id+" --code "+code()+asOwner)
	sh.ok("The new authenticator of lin works", "yes "+id)
	sh.ok("is revoked", "person revoke lin")

	sh.write("script.seat", sh.ok("cw1.", "seat token --label nightly --life 1h"))
	sh.fails(exitFailed, "needs --code", "seat token --life 30d")
	sh.ok("nightly", "seat ls")
	sh.fails(exitFailed, "a script's token never says Yes", "level open f:ops --yes --seat-file script.seat")
	sh.ok("has left", "person leave")

	// Replacing the owner's authenticator needs no seat and ends up's, which up then renews.
	sh.ok("otpauth://totp/", "enroll owner --secret-file .cellward/one/cell.secret")
	sh.ok("left", "person ls")
	eventually(t, "up has a live seat", func() bool { return sh.start("status"+asOwner).status() == exitDone })
}

func TestAHoldOutlivesEveryNodeAndRunsOnce(t *testing.T) {
	sh := newShell(t)
	deployment := must(local.Lay(local.Plan{
		Dir: sh.dir, Cells: []string{"one"}, Nodes: 3, Metrics: true, Args: []string{"--snapshot-bytes", "16384"},
	}))
	t.Cleanup(deployment.Stop)
	check(t, deployment.Start(t.Context()))
	one := deployment.Cells[0]
	at := func(node int) string { return " --seat-file " + one.SeatFile() + " --url " + one.Nodes[node].URL() }
	index := func(n *local.Node, name string) float64 {
		_, metrics := sh.get(n.Metrics + "/metrics")
		return must(strconv.ParseFloat(
			regexp.MustCompile(`(?m)^cellward_raft_` + name + `_index (\S+)`).FindStringSubmatch(metrics)[1], 64))
	}

	id := holdIn(t, sh.ok("is open", "level open f:ops"+at(0)))
	before, held := sh.ok(id, "holds --json"+at(1)), 0.0
	for _, n := range one.Nodes {
		held = max(held, index(n, "last"))
	}
	door := must(one.Client(0))
	defer door.Close()
	for _, n := range one.Nodes {
		eventually(t, "the hold is in a snapshot", func() bool {
			must(door.Ask(t.Context(), "echo, "+strings.Repeat("x", 4096)))
			return index(n, "snapshot") >= held
		})
	}
	for _, n := range one.Nodes {
		n.Kill()
	}
	for _, n := range one.Nodes {
		<-n.Exited()
		check(t, n.Start())
	}
	for _, n := range one.Nodes {
		check(t, n.AwaitReady(t.Context()))
	}
	if after := sh.ok("", "holds --json"+at(2)); after != before {
		t.Fatalf("the hold was %s and is %s", before, after)
	}

	for _, yes := range []*job{
		sh.start("yes " + id + at(0)), sh.start("yes " + id + at(1)),
		sh.start("yes " + id + at(0)), sh.start("yes " + id + at(1)),
	} {
		if yes.status() != exitDone || !strings.Contains(yes.stdout.String(), "Opened floor ops") {
			t.Fatal(yes)
		}
	}
	record := sh.ok("", "record export"+at(2))
	for _, kind := range []string{"hold.opened", "hold.confirmed", "level.opened"} {
		if got := strings.Count(record, `"kind":"`+kind+`"`); got != 1 {
			t.Errorf("the record has %d of %s", got, kind)
		}
	}
}

func TestARestoredHoldIsResolvedAndNotConfirmed(t *testing.T) {
	sh := newShell(t)
	old := sh.start("serve --dir a" + sh.ports(0))
	sh.awaitReady(0)
	sh.ok("Seated", "login --secret-file a/cell.secret --url "+sh.addr(0))
	ask := sh.ok("", "ask --no-wait --idempotency-key k open floor ops")
	retried, dropped := holdIn(t, sh.ok("", "show "+ask)), holdIn(t, sh.ok("", "level open f:never"))
	ada := authenticator(sh.ok("", "enroll ada"))
	sh.ok("", "backup b")
	old.interrupt()
	sh.ok("", "restore b --dir r --secret-file a/cell.secret")
	sh.start("serve --dir r --secret-file a/cell.secret" + sh.ports(0))
	sh.awaitReady(0)
	sh.ok("Seated", "login --secret-file a/cell.secret")

	code := ada()
	sh.fails(exitFailed, "not confirmed", "login ada --code "+code)
	sh.ok("`cellward person reinstate --all`", "status")
	sh.fails(exitUsage, "either some names or --all", "person reinstate")
	sh.ok("Reinstated ada.", "person reinstate --all --yes")
	sh.ok("Seated", "login ada --code "+ada())
	sh.fails(exitFailed, "whose Yes for the act would count", "resolve --not-run "+dropped)
	sh.ok("Seated", "login --secret-file a/cell.secret")

	waiting := sh.start("ask --idempotency-key k open floor ops").awaits("cellward resolve " + retried)
	sh.ok("2 with an unknown outcome", "status")
	sh.ok("cellward resolve "+dropped, "holds")
	sh.fails(exitFailed, "outcome unknown", "yes "+retried)
	sh.ok("resolved as not-run", "resolve --not-run "+dropped)
	sh.start("resolve --retry " + retried).awaits("Take care: the first attempt may still land").awaits("Opened floor ops")
	if waiting.status() != exitDone || strings.Contains(sh.ok("f:ops", "level ls"), "f:never") {
		t.Fatal(waiting)
	}
}

func TestAStrangerLocksOutNoTerminalThatHasLoggedIn(t *testing.T) {
	sh, stranger := newShell(t), newShell(t)
	sh.start("serve --dir a" + sh.ports(0))
	sh.awaitReady(0)
	at := " --url " + sh.addr(0)
	sh.ok("Seated", "login --secret-file a/cell.secret"+at)
	ada, lin := authenticator(sh.ok("", "enroll ada")), authenticator(sh.ok("", "enroll lin"))
	_, linsLogin, _ := strings.Cut(sh.ok("--device-key", "person device-key lin"), "  cellward ")
	sh.ok("Seated", "login ada --code "+ada())
	for range 5 {
		stranger.fails(exitFailed, "not confirmed", "login ada --code 12"+at)
		stranger.fails(exitFailed, "not confirmed", "login lin --code 12"+at)
	}
	code := ada()
	stranger.fails(exitFailed, "not confirmed", "login ada --code "+code+at)
	sh.ok("Seated", "login ada --code "+code)
	stranger.ok("Seated as lin", strings.TrimSpace(linsLogin)+" --code "+lin()+at)
}
