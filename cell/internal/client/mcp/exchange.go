package mcp

import (
	"context"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/semaphore"
)

// An exchange is what the wire saw of one request. The SDK cannot tell us: it
// reads numbers as float64, and reports its own failures and the server's
// refusals as the same type of error.
type exchange struct {
	call     context.Context
	room     *room       // nil unless it is a tool's call
	id       jsonrpc.ID  // over HTTP, once the request is posted
	sent     atomic.Bool // set before the first byte can have left
	response atomic.Pointer[jsonrpc.Response]

	busy        atomic.Pointer[BusyError]
	sessionLost atomic.Bool // the server refused it for a session that it does not know
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	x := &exchange{call: ctx}
	return context.WithValue(ctx, exchangeKey{}, x), x
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// answerInTurn is for a wire that has one stream for all its responses. The stream waits while a large one does.
func (x *exchange) answerInTurn(r *jsonrpc.Response, turns *semaphore.Weighted) {
	if len(r.Result) > smallMessage {
		if _, err := x.room.awaitTurn(x.call, turns); err != nil {
			return // its caller has given up
		}
	}
	x.response.Store(r)
}
