package seam

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestASendThatStallsIsBusyAndLeavesTheLinkUp(t *testing.T) {
	impatient := brisk
	impatient.stall = time.Second
	p := newPair(t, impatient)
	l := p.link(t)
	defer staysUp(t, l)()
	p.two.with(func() {
		p.two.hook = func(ctx context.Context, _ [][]byte) error {
			<-ctx.Done()
			return ctx.Err()
		}
	})
	_, err := l.Send(t.Context(), batch("x"))
	if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "given no answer") {
		t.Errorf("Send: %v", err)
	}
	p.two.with(func() { p.two.hook = nil })
	send(t, l, "x")
}
