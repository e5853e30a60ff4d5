package gateway

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellward/cellward/did/token"
)

func TestABudgetHasASharePerCallerAndGroup(t *testing.T) {
	b := newBudget("calls", shares{caller: 2, group: 3, all: 4})
	first, second, person := caller{"a", "tokens of ada"}, caller{"b", "tokens of ada"}, caller{name: "ada"}
	var releases []func()
	for i, step := range []struct {
		by      caller
		n       int
		refusal string
	}{
		{first, 2, ""}, {first, 1, "this caller has"},
		{second, 1, ""}, {second, 1, "the tokens of ada have"},
		{person, 1, ""}, {person, 1, "its callers have"},
	} {
		release, err := b.take(step.by, step.n)
		if (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Fatalf("step %d: got %v, want %q", i, err, step.refusal)
		}
		if err == nil {
			releases = append(releases, release, release)
		}
	}
	go func() {
		for _, release := range releases[:2] {
			release()
		}
	}()
	release, err := b.await(t.Context(), person, 1)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := b.await(ended, person, 1); err == nil {
		t.Fatal("a wait that had ended passed the share")
	}
	for _, release := range append(releases, release) {
		release()
	}
	if b.total != 0 || len(b.held) != 0 {
		t.Fatalf("%d are still held: %v", b.total, b.held)
	}
}

func TestCallersCannotBeMultiplied(t *testing.T) {
	narrowed := func(id string) *token.Seat {
		return &token.Seat{Claims: token.Claims{ID: id, Subject: "ada"}, Chain: []string{"root", id}}
	}
	if a, b := bearer(narrowed("a"), false), bearer(narrowed("b"), false); a != b {
		t.Errorf("two narrowings of one token are %v and %v", a, b)
	}
	if a, b := stranger("[2001:db8::1]:1"), stranger("[2001:db8::2]:2"); a != b {
		t.Errorf("one IPv6 host is %v and %v", a, b)
	}
	if a, b := stranger("192.0.2.1:1"), stranger("192.0.2.2:1"); a == b {
		t.Errorf("two IPv4 hosts are both %v", a)
	}
}

func TestTheOldestStrangersConnectionGivesWay(t *testing.T) {
	l := &unseatedConns{size: 2}
	enter := func() *conn {
		near, _ := net.Pipe()
		return l.enter(near)
	}
	seated := enter()
	seated.markSeated()
	for i, c := range []*conn{enter(), enter(), enter(), seated} {
		if closed := c.open.Err() != nil; closed != (i == 0) {
			t.Errorf("connection %d: closed is %t", i, closed)
		}
	}
}

// pipeWriter is an http.ResponseWriter with no buffer.
type pipeWriter struct {
	http.ResponseWriter
	net.Conn
}

func (w pipeWriter) Write(p []byte) (int, error) { return w.Conn.Write(p) }

// The clock is synctest's, so minutes of a slow link take no time.
func TestASlowReaderIsServedAndOneThatStopsIsDropped(t *testing.T) {
	const size = 1 << 20
	senders := map[string]func(*conn) error{
		"REST": func(c *conn) error {
			w := &pacedWriter{ResponseWriter: pipeWriter{Conn: c}, server: &Server{cfg: Config{StallTimeout: stallTimeout}}}
			_, err := w.Write(make([]byte, size))
			return err
		},
		"gRPC": func(c *conn) (err error) {
			done := c.closeIfStalled(stallTimeout)
			defer done()
			for sent := 0; sent < size && err == nil; sent += writeBytes {
				_, err = c.Write(make([]byte, writeBytes))
			}
			return err
		},
	}
	for name, send := range senders {
		for _, reads := range []int{size, size / 2} {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				go func() {
					for range reads / 2048 { // at 16 kbit/s
						time.Sleep(time.Second)
						_, _ = io.CopyN(io.Discard, far, 2048)
					}
				}()
				if err := send((&unseatedConns{size: 1}).enter(near)); (err == nil) != (reads == size) {
					t.Errorf("%s, to one who reads %d bytes: %v", name, reads, err)
				}
			})
		}
	}
}
