//go:build netns

package netns

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ofTheTest is in the words of each ask that a partition is judged by.
const ofTheTest = "under the cut"

type ask struct {
	ID, Text, Status, Reply string
}

func (h *host) asks(status string) ([]ask, error) {
	var page struct{ Asks []ask }
	err := h.cellward(&page, "asks", "--limit=0", "--status="+status)
	return slices.DeleteFunc(page.Asks, func(a ask) bool { return !strings.Contains(a.Text, ofTheTest) }), err
}

func (h *host) awaitAsks(status string, want int) (asks []ask) {
	h.t.Helper()
	eventually(h.t, func() (err error) {
		if asks, err = h.asks(status); err == nil && len(asks) != want {
			err = fmt.Errorf("%s has %d asks with the status %q, want %d", h.name, len(asks), status, want)
		}
		return err
	})
	return asks
}

// facts returns the kinds of the facts in the record so far, by the id of their subject.
func (h *host) facts() (kinds map[string][]string) {
	var last ask
	must(h.t, h.cellward(&last, "ask", "echo, that is all"))
	feed := h.start("cellward", "feed", "--json", "--after=0")
	eventually(h.t, func() error {
		kinds = map[string][]string{}
		for _, line := range feed.lines() {
			var fact struct{ Kind, Ref string }
			must(h.t, json.Unmarshal([]byte(line), &fact))
			kinds[path.Base(fact.Ref)] = append(kinds[path.Base(fact.Ref)], fact.Kind)
		}
		if kinds[last.ID] == nil {
			return fmt.Errorf("the feed of %s has not reached ask %s", h.name, last.ID)
		}
		return nil
	})
	return kinds
}

// cut has the nodes of cell one drop every packet from cell two and, unless it is one
// way, those of cell two drop every packet from cell one. It returns what heals the cut.
func (s *stack) cut(oneWay bool) (heal func()) {
	sides := map[string][]*host{}
	for name, service := range s.services {
		cell := service.Environment["CELLWARD_CELL"]
		sides[cell] = append(sides[cell], s.hosts[name])
	}
	var deaf []*host
	deafen := func(hosts, to []*host) {
		for _, h := range hosts {
			h.admin("nft", "add table ip cut; add chain ip cut in { type filter hook input priority 0; }")
			for _, other := range to {
				h.admin("nft", "add rule ip cut in ip saddr "+other.address+" drop")
			}
		}
		deaf = append(deaf, hosts...)
	}
	deafen(sides["one"], sides["two"])
	if !oneWay {
		deafen(sides["two"], sides["one"])
	}
	return func() {
		for _, h := range deaf {
			h.admin("nft", "delete table ip cut")
		}
	}
}

// The facts of one ask. It parks again if the link drops again, as in an election.
var (
	servedOnce            = regexp.MustCompile(`^ask.asked ask.replied$`)
	parkedAndAnsweredOnce = regexp.MustCompile(`^ask.asked( ask.parked ask.resumed)+ ask.replied$`)
)

func TestPartition(t *testing.T) {
	t.Run("both ways", func(t *testing.T) { testPartition(t, false) })
	t.Run("one way", func(t *testing.T) { testPartition(t, true) })
}

func testPartition(t *testing.T, oneWay bool) {
	s := newStack(t)
	s.up()
	one, two := s.login("one-b"), s.login("two-b")
	one.awaitWhole()
	two.awaitWhole()
	parkAndResume(t, one, two, s.cut(oneWay))
}

// parkAndResume has two cells that have just been cut apart ask each other, heals them, and wants each ask taken up
// and answered once. The first asks are filed before the silence is noticed, and are in flight.
func parkAndResume(t *testing.T, one, two *host, heal func()) {
	const each = 20
	cells := map[string]*host{"one": one, "two": two}
	other := map[string]string{"one": "two", "two": "one"}
	replies := map[string]string{} // by the words of the ask
	for i := range each {
		for name, h := range cells {
			reply := fmt.Sprintf("number %d from %s %s", i, name, ofTheTest)
			words := "echo@" + other[name] + ", " + reply
			replies[words] = reply
			h.run("cellward", "ask", "--no-wait", words)
		}
	}
	for _, h := range cells {
		h.awaitAsks("parked", each)
		replies["echo, "+ofTheTest] = ofTheTest
		h.run("cellward", "ask", "echo, "+ofTheTest)
	}

	heal()
	for _, h := range cells {
		h.awaitAsks("replied", each+each+1) // its own, the other's, and the local one
	}
	for name, h := range cells {
		asks, facts := h.awaitAsks("", each+each+1), h.facts()
		seen := map[string]bool{}
		for _, a := range asks {
			want := servedOnce
			if strings.HasPrefix(a.Text, "echo@"+other[name]) {
				want = parkedAndAnsweredOnce
			}
			if got := strings.Join(facts[a.ID], " "); !want.MatchString(got) || seen[a.Text] || a.Reply != replies[a.Text] {
				t.Errorf("cell %s has %+v (a double: %t) with the facts %q, want %q", name, a, seen[a.Text], got, want)
			}
			seen[a.Text] = true
		}
	}
}
