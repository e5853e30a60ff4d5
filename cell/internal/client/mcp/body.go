package mcp

import (
	"bytes"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A body passes a response on to the SDK with its long strings cut, and shows
// us each JSON-RPC response before the SDK has all of it.
type body struct {
	lines      *lineReader
	closer     io.Closer
	release    func()
	events     bool
	onResponse func(*jsonrpc.Response) bool // reports whether it was the one awaited; may be nil
	awaitTurn  func() (endTurn func(), err error)

	message []byte // so far
	endTurn func() // nil unless it is large
	unread  []byte
	err     error
}

func (b *body) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.unread, b.err = b.lines.next()
		b.take(b.unread)
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// growing stops reading a message that has become large, until it has a turn.
func (b *body) growing(lineBytes int) (err error) {
	if b.endTurn == nil && len(b.message)+lineBytes > smallMessage {
		b.endTurn, err = b.awaitTurn()
	}
	return err
}

func (b *body) take(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok || !b.events {
		b.message = append(b.message, data...)
	}
	if len(b.message) > maxMessage {
		b.unread, b.err = nil, errTooLarge
		return
	}
	if b.err == nil && (!b.events || len(bytes.TrimSpace(line)) > 0) {
		return
	}
	msg, _ := jsonrpc.DecodeMessage(b.message) // What is not a message is for the SDK to report.
	b.message = nil
	if response, ok := msg.(*jsonrpc.Response); ok && b.onResponse != nil && b.onResponse(response) {
		b.err = io.EOF // The SDK would drain the stream, for as long as the server left it open.
	}
	if b.err == nil && b.endTurn != nil { // It was only a notice, and the call may go on for long.
		b.endTurn()
		b.endTurn = nil
	}
}

func (b *body) Close() error {
	defer b.release()
	return b.closer.Close()
}
