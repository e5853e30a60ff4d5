package doors

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestTheFeedResumesOnAnotherNodeWithNoGapAndNoRepeat(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	c.Busy()
	last := uint64(0)
	for range 3 {
		leader, _ := c.Roles()
		feed := leader.Feed("Last-Event-ID", fmt.Sprint(last))
		for read := 1; ; read++ {
			notice := feed.Next()
			if notice == nil {
				break
			}
			last++
			if notice.Seq != last {
				t.Fatalf("fact %d came in place of %d", notice.Seq, last)
			}
			if read == 40 {
				leader.Close()
			}
		}
		leader.Open()
		c.AwaitReady()
	}
	if last < 120 {
		t.Fatalf("read only %d facts", last)
	}
}

func TestTheClientsFeedOutlivesEachNode(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	c.Busy()
	var last, read uint64
	for notice, err := range c.NewClient(c.Seat, c.Nodes...).Notices(t.Context(), nil) {
		harness.Check(t, err)
		if last != 0 && notice.Seq != last+1 {
			t.Fatalf("fact %d came after %d", notice.Seq, last)
		}
		last, read = notice.Seq, read+1
		if read == 160 {
			break
		}
		if read%40 == 0 {
			n := c.Nodes[read/40-1]
			n.Close()
			n.Open()
			c.AwaitReady()
		}
	}
}

func TestTheFeedStartsNowAndNamesTheAsk(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	c.AskAndWait("echo, before")
	_, followers := c.Roles()
	feed := followers[0].Feed()
	a := c.AskAndWait("echo, after")
	for _, kind := range []string{"ask.asked", "ask.replied"} {
		notice := feed.Next()
		for strings.HasPrefix(notice.Kind, "node.") { // the roster is recorded just after a node is ready
			notice = feed.Next()
		}
		if notice.Kind != kind || notice.Id != a.Id || notice.Ref != "asks/"+a.Id {
			t.Fatalf("got %v, want %s of %s", notice, kind, a.Id)
		}
	}
}

func TestANodeWithoutALeaderClosesItsFeed(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	leader, followers := c.Roles()
	feed := followers[0].Feed()
	leader.Close()
	followers[1].Close()
	for notice := feed.Next(); notice != nil; {
		notice = feed.Next()
	}
	harness.WantWords(t, feed.Comments, "lost touch with the leader")
}
