package conformance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// An eventStream is the feed as a browser reads it.
type eventStream struct {
	t        testing.TB
	lines    *bufio.Scanner
	comments string
}

func (n *testNode) feed(headers ...string) *eventStream {
	t := n.cell.t
	response, err := plainHTTP.Do(n.request("GET /v1/feed", "", headers...))
	check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	if response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("the feed gave %s: %s", response.Status, must(io.ReadAll(response.Body)))
	}
	return &eventStream{t: t, lines: bufio.NewScanner(response.Body)}
}

// next returns nil once the stream has ended.
func (s *eventStream) next() *cellwardv1.Notice {
	var id string
	notice := &cellwardv1.Notice{}
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); {
		case field == "id":
			id = value
		case field == "data":
			check(s.t, protojson.Unmarshal([]byte(value), notice))
		case value != "":
			s.comments += value + "\n"
		case id != "":
			if id != fmt.Sprint(notice.Seq) {
				s.t.Fatalf("event %s carries fact %d", id, notice.Seq)
			}
			return notice
		}
	}
	return nil
}

// busy keeps asks flowing until the test ends.
func (c *testCell) busy() {
	ctx, cancel := context.WithCancel(c.t.Context())
	var load sync.WaitGroup
	load.Go(func() {
		for ctx.Err() == nil {
			_, _ = c.Ask(ctx, "echo, busy")
		}
	})
	c.t.Cleanup(func() { cancel(); load.Wait() })
}

func TestTheFeedResumesOnAnotherNodeWithNoGapAndNoRepeat(t *testing.T) {
	c := newCell(t, 3)
	c.busy()
	last := uint64(0)
	for range 3 {
		leader, _ := c.roles()
		feed := leader.feed("Last-Event-ID", fmt.Sprint(last))
		for read := 1; ; read++ {
			notice := feed.next()
			if notice == nil {
				break
			}
			if last++; notice.Seq != last {
				t.Fatalf("fact %d came in place of %d", notice.Seq, last)
			}
			if read == 40 {
				leader.close()
			}
		}
		leader.open()
		c.awaitReady()
	}
	if last < 120 {
		t.Fatalf("read only %d facts", last)
	}
}

func TestTheClientsFeedOutlivesEachNode(t *testing.T) {
	c := newCell(t, 3)
	c.busy()
	var last, read uint64
	for notice, err := range c.client(c.seat, c.nodes...).Notices(t.Context(), nil) {
		check(t, err)
		if last != 0 && notice.Seq != last+1 {
			t.Fatalf("fact %d came after %d", notice.Seq, last)
		}
		last, read = notice.Seq, read+1
		if read == 160 {
			break
		}
		if read%40 == 0 {
			n := c.nodes[read/40-1]
			n.close()
			n.open()
			c.awaitReady()
		}
	}
}

func TestTheFeedStartsNowAndNamesTheAsk(t *testing.T) {
	c := newCell(t, 3)
	c.ask("echo, before")
	_, followers := c.roles()
	feed := followers[0].feed()
	a := c.ask("echo, after")
	for _, kind := range []string{"ask.asked", "ask.replied"} {
		notice := feed.next()
		for strings.HasPrefix(notice.Kind, "node.") { // the roster is recorded just after a node is ready
			notice = feed.next()
		}
		if notice.Kind != kind || notice.Id != a.Id || notice.Ref != "asks/"+a.Id {
			t.Fatalf("got %v, want %s of %s", notice, kind, a.Id)
		}
	}
}

func TestANodeWithoutALeaderClosesItsFeed(t *testing.T) {
	c := newCell(t, 3)
	leader, followers := c.roles()
	feed := followers[0].feed()
	leader.close()
	followers[1].close()
	for notice := feed.next(); notice != nil; {
		notice = feed.next()
	}
	wantWords(t, feed.comments, "lost touch with the leader")
}
