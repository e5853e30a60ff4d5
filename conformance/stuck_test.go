package conformance

import (
	"strings"
	"testing"
)

func TestALaneThatIsStuckIsShownThoughItsLinkIsUp(t *testing.T) {
	t.Parallel()
	one, p := newPuppet(t)
	p.busy.Store(true)
	p.say(guestAsk("first", "hello"))
	eventually(t, "the replies are shown stuck", func() bool { return strings.Contains(one.peer("two").Why, "our replies are stuck") })
	one.want("the link", one.peer("two").State, "up")
	p.busy.Store(false)
	one.want("the reply", receive(t, p.heard).GetReply().GetStatus(), "replied")
	eventually(t, "nothing is shown stuck", func() bool { return one.peer("two").Why == "" })
}
