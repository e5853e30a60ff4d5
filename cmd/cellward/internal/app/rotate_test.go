package app

import (
	"fmt"
	"regexp"
	"testing"
)

func TestErasingAndRotatingAtTheTerminal(t *testing.T) {
	sh := newShell(t)
	up := sh.start(fmt.Sprint("up --port ", sh.port)).awaits("Try:")
	first := regexp.MustCompile(`did:key:\w+`).FindString(sh.ok("", "status"))
	code := authenticator(sh.ok("", "enroll owner"))
	sh.ok("Noted", "ask remember that she lives at 12 Quixotic Lane")
	sh.ok("gone from every node's files", "erase 12 quixotic lane --yes --code "+code())
	sh.ok("I know nothing", "ask librarian, where does she live?")

	held := sh.ok("fingerprint", "secret rotate next.secret")
	sh.ok("Either secret serves", "yes "+holdIn(t, held)+" --code "+code())
	sh.ok("has the old one", "secret status")
	sh.ok("The owner's new seat", "secret rotate next.secret")
	sh.ok("The cell has one secret", "secret rotate next.secret")

	code = authenticator(sh.ok("", "enroll owner"))
	sh.ok("DID is now", "key rotate --yes --code "+code())
	sh.ok("hello", "ask echo@two, hello")
	sh.ok("keep words for 90d, and facts for 7y", "level retain u:one --words 90d --facts 7y --yes --code "+code())
	sh.ok("keeps words 90d; keeps facts 7y", "level ls")
	sh.ok("", "record export -o record.jsonl")
	sh.ok("has succeeded the key that you gave", "record verify record.jsonl --did "+first)

	if up.interrupt() != exitDone {
		t.Fatal(up)
	}
	sh.start(fmt.Sprint("up --port ", sh.port)).awaits("Try:")
	sh.ok("hello", "ask echo@two, hello")
}
