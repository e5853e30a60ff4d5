package seam

import (
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestALaneThatIsStuckIsShownThoughItsLinkIsUp(t *testing.T) {
	t.Parallel()
	one, p := harness.NewFakePeer(t)
	p.Busy.Store(true)
	p.Say(guestAsk("first", "hello"))
	harness.Eventually(t, "the replies are shown stuck", func() bool {
		return strings.Contains(one.Peer("two").Why, "our replies are stuck")
	})
	one.Want("the link", one.Peer("two").State, "up")
	p.Busy.Store(false)
	one.Want("the reply", harness.Receive(t, p.Heard).GetReply().GetStatus(), "replied")
	harness.Eventually(t, "nothing is shown stuck", func() bool { return one.Peer("two").Why == "" })
}
