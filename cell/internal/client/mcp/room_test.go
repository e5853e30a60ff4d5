package mcp

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestALargeResultWaitsUntilAnotherIsLetGo(t *testing.T) {
	eachWire(t, func(t *testing.T, l *Link) {
		callInRoom := func(ctx context.Context, tool string) (leave func(), err error) {
			ctx, leave = WithRoom(ctx)
			t.Cleanup(leave)
			_, err = l.Call(ctx, tool, []byte(`{"n":100000}`), nil)
			return leave, err
		}
		var leave func()
		for range linkLargeResults {
			var err error
			leave, err = callInRoom(t.Context(), "big")
			equal(t, err, nil)
		}
		_, err := callInRoom(t.Context(), "echo")
		equal(t, err, nil)

		impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err = callInRoom(impatient, "big")
		equal(t, errors.Is(err, context.DeadlineExceeded), true)

		leave()
		_, err = callInRoom(t.Context(), "big")
		equal(t, err, nil)
	})
}
