package harness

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

// An EventStream is the feed as a browser reads it.
type EventStream struct {
	t        testing.TB
	lines    *bufio.Scanner
	Comments string
}

// Feed opens the node's feed of server-sent events.
func (n *Node) Feed(headers ...string) *EventStream {
	t := n.Cell.T
	response, err := PlainHTTP.Do(n.Request("GET /v1/feed", "", headers...))
	Check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	if response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("the feed gave %s: %s", response.Status, Must(io.ReadAll(response.Body)))
	}
	return &EventStream{t: t, lines: bufio.NewScanner(response.Body)}
}

// Next returns nil once the stream has ended.
func (s *EventStream) Next() *cellwardv1.Notice {
	var id string
	notice := &cellwardv1.Notice{}
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); {
		case field == "id":
			id = value
		case field == "data":
			Check(s.t, protojson.Unmarshal([]byte(value), notice))
		case value != "":
			s.Comments += value + "\n"
		case id != "":
			if id != fmt.Sprint(notice.Seq) {
				s.t.Fatalf("event %s carries fact %d", id, notice.Seq)
			}
			return notice
		}
	}
	return nil
}

// Busy keeps asks flowing until the test ends.
func (c *Cell) Busy() {
	ctx, cancel := context.WithCancel(c.T.Context())
	var load sync.WaitGroup
	load.Go(func() {
		for ctx.Err() == nil {
			_, _ = c.Ask(ctx, "echo, busy")
		}
	})
	c.T.Cleanup(func() { cancel(); load.Wait() })
}
