package scenario

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// fewChanges is how many asks or holds may change in a step and still be shown one by one.
const fewChanges = 6

// news returns what has happened since the last step.
func (r *runner) news() []string {
	asks, holds := r.list("asks"), r.list("holds")
	intentions := slices.DeleteFunc(r.list("intentions"), func(in any) bool {
		return text(in, "kind") == "kernel" || text(in, "planner") == "critic" // which every cell has
	})
	slices.Reverse(asks) // to have the oldest first
	slices.Reverse(holds)
	slices.Reverse(intentions)
	r.name("ask", asks, "text", "reply")
	r.name("hold", holds, "arguments")
	r.name("intention", intentions)
	return slices.Concat(
		r.changes("ask", asks, r.introduceAsk, askState),
		r.changes("hold", holds, introduceHold, holdState),
		r.changes("intention", intentions, introduceIntention, intentionState),
		r.bank.news(), r.model.news(),
	)
}

// list returns every page of a list, as the owner sees it. If the owner's seat has ended, the secret claims another.
func (r *runner) list(what string) (items []any) {
	owner := r.person("owner")
	for page := ""; ; {
		path := "/v1/" + what + "?page_size=1000&page_token=" + page
		a := r.call(owner, "GET", path, nil)
		if a.status == http.StatusUnauthorized {
			r.seat(owner, r.call(&person{}, "POST", "/v1/seats:owner", object{"proof": r.proof()}))
			a = r.call(owner, "GET", path, nil)
		}
		if a.status != http.StatusOK {
			r.failf("GET %s: %d %s", path, a.status, a.body)
		}
		items = append(items, r.field(a.json, what).([]any)...)
		page = text(a.json, "next_page_token")
		if page == "" {
			return items
		}
	}
}

// name names some items, their markers, and the hashes of some of their fields.
func (r *runner) name(kind string, items []any, hashed ...string) {
	for _, item := range items {
		name := r.names.of(kind, text(item, "id"))
		r.names.set(text(item, "marker"), name+".marker")
		for _, field := range hashed {
			r.names.set(fmt.Sprintf("%x", sha256.Sum256([]byte(text(item, field)))), "sha256("+name+"."+field+")")
		}
	}
}

// changes shows the items whose state is not as it was last shown. Many are only counted, by state.
func (r *runner) changes(kind string, items []any, introduce, state func(any) string) []string {
	var each, counted []string
	for _, item := range items {
		id, now := text(item, "id"), state(item)
		was, known := r.shown[id]
		if now == was {
			continue
		}
		r.shown[id] = now
		if words := introduce(item); !known && words != "" {
			each = append(each, id+" "+words)
		}
		each = append(each, id+" "+now)
		counted = append(counted, kind+" "+randomPattern.ReplaceAllString(now, "ID"))
	}
	if len(counted) <= fewChanges {
		return each
	}
	slices.Sort(counted)
	return tally(counted)
}

func (r *runner) introduceAsk(a any) string {
	if text(a, "text") == r.said || text(a, "target") == "kernel" && text(a, "status") == "held" { // its hold says
		return ""
	}
	return fmt.Sprintf("is to %s: %s", text(a, "target"), text(a, "text"))
}

func askState(a any) string {
	state := join(text(a, "status"), text(a, "reply"))
	var acts []string
	for _, act := range a.(object)["acts"].([]any) {
		acts = append(acts, strings.TrimSpace(text(act, "act")+" "+text(act, "outcome")+" "+text(act, "hold_id")))
	}
	if len(acts) > 0 {
		state += "\nacts: " + strings.Join(tally(acts), ", ")
	}
	return state
}

func introduceHold(h any) string {
	if text(h, "status") == "confirmed" { // it was enacted
		return ""
	}
	return fmt.Sprintf("is %s: %s", text(h, "class"), text(h, "words"))
}

func holdState(h any) string { return join(text(h, "status"), text(h, "why")) }

func introduceIntention(in any) string {
	if text(in, "kind") == "human" { // it was just said
		return ""
	}
	return "is a duty: " + text(in, "words")
}

func intentionState(in any) string {
	state := text(in, "status")
	for _, count := range []string{"runs", "skipped"} {
		if n := render(in.(object)[count]); n != "0" {
			state += ", " + count + " " + n
		}
	}
	return state
}

func join(status, words string) string {
	if words == "" {
		return status
	}
	return status + ": " + words
}
