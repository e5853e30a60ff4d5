package law

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

// With this many open, the leader weighs holds ahead. No list may show that it did.
func TestAnInboxAmongManyHoldsFollowsTheRules(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Enact("open floor busy", "open floor quiet")
	ada := owner.Enrol("ada", "").Login()
	rule := func(scope string) {
		owner.Yes(owner.Do("POST /v1/levels:rule", harness.Fields{"scope": scope, "approvers": []string{"ada"}}).Text("id"),
			"", "confirmed")
	}
	rule("f:quiet")
	var all, hers []string
	for i := range 260 {
		floor := "busy"
		if i%100 == 0 {
			floor = "quiet"
		}
		all = append(all, owner.Held(fmt.Sprintf("open room r%d on floor %s", i, floor)))
		if floor == "quiet" {
			hers = append(hers, all[i])
		}
	}
	wantInbox := func(want []string, size int) {
		t.Helper()
		var got []string
		for token, more := "", true; more; more = token != "" {
			page := ada.Do(fmt.Sprintf("GET /v1/holds?for_me=true&page_size=%d&page_token=%s", size, token), nil)
			for _, h := range page.JSON["holds"].([]any) {
				got = append(got, h.(map[string]any)["id"].(string))
			}
			token = page.Text("next_page_token")
		}
		slices.Reverse(got)
		if !slices.Equal(got, want) {
			t.Fatalf("her inbox has %v, and should have %v", got, want)
		}
	}
	wantInbox(hers, 1)

	ada.Do("POST /v1/holds/"+hers[1]+":cancel", nil)
	wantInbox([]string{hers[0], hers[2]}, 1)

	rule("f:busy")
	wantInbox(slices.DeleteFunc(all, func(id string) bool { return id == hers[1] }), 70)
}
