//go:build long

package app

import (
	"strings"
	"testing"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// The rate is logged and not asserted, since a busy machine would lower it.
func TestABacklogCrossesASlowSeam(t *testing.T) {
	const asks, megabit = 300, 125_000
	for name, path := range map[string]struct {
		relay.Fault
		askBytes int
	}{
		"1 Mbit/s and 40 ms": {relay.Fault{Rate: megabit, Delay: 20 * time.Millisecond}, 9000},
		"300 ms and 5% lost": {relay.Fault{Loss: 0.05, Delay: 150 * time.Millisecond}, 4000},
	} {
		t.Run(name, func(t *testing.T) {
			one, two := startSides(t)
			carry(one, two, severed, severed)
			text := "echo@two, " + strings.Repeat("x", path.askBytes)
			for range asks {
				must(one.door.CreateAsk(t.Context(), &cellwardv1.CreateAskRequest{Text: text}))
			}
			eventually(t, "all are parked", func() bool { return one.peer().Parked == asks })

			carry(one, two, path.Fault, path.Fault)
			began := time.Now()
			for left := int32(asks); left > 0; {
				was := left
				eventually(t, "another is answered", func() bool { left = one.peer().Unanswered; return left < was })
			}
			took := time.Since(began)
			t.Logf("all were answered in %s: %.0f bytes of asks a second",
				took.Round(100*time.Millisecond), float64(asks*path.askBytes)/took.Seconds())
			replied := 0
			for req := (&cellwardv1.ListAsksRequest{Status: "replied"}); ; {
				page := must(one.door.ListAsks(t.Context(), req))
				replied += len(page.Asks)
				req.PageToken = page.NextPageToken
				if req.PageToken == "" {
					break
				}
			}
			if replied != asks {
				t.Errorf("%d of %d asks have their replies", replied, asks)
			}
		})
	}
}
