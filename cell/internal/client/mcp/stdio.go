package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
)

// stdio is the wire to a child process. The SDK's own ends the session at a
// long line or a stray one, and cannot abandon a write that the child ignores.
type stdio struct {
	*process
	lines    *lineReader
	writing  chan struct{} // holds a token during a write
	stopping sync.Once
	waiting  sync.Map            // jsonrpc.ID to *exchange
	turns    *semaphore.Weighted // for large results

	wrote, heard atomic.Bool // any message at all
	tookInput    atomic.Bool // it was seen to have read what was written
	silent       atomic.Bool // and then to say nothing
}

func newStdio(spec Spec, s secrets) (*stdio, error) {
	p, err := startProcess(spec, &tail{secrets: s})
	if err != nil {
		return nil, err
	}
	turns := semaphore.NewWeighted(linkLargeResults)
	return &stdio{process: p, lines: newLineReader(p.stdout), writing: make(chan struct{}, 1), turns: turns}, nil
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) { return s, nil }
func (s *stdio) SessionID() string                               { return "" }
func (s *stdio) failure(err error) error                         { return err }
func (s *stdio) redact(text string) string                       { return text }
func (s *stdio) greeted()                                        {}

func (s *stdio) hangUp() {
	s.stopping.Do(func() {
		s.awaitFirstWrite()
		s.lookAtInput()
		s.stop()
	})
}

// awaitFirstWrite lets that be counted, since a child can read it and die before Write has returned.
func (s *stdio) awaitFirstWrite() {
	if s.wrote.Load() {
		return
	}
	select {
	case s.writing <- struct{}{}:
		<-s.writing
	case <-time.After(grace):
	}
}

func (s *stdio) lookAtInput() {
	if s.wrote.Load() && !hasUnread(s.stdin) {
		s.tookInput.Store(true)
	}
}

// hangUpIfSilent ends a child that has read the greeting and says nothing. One that is still starting has read nothing.
func (s *stdio) hangUpIfSilent() {
	for !s.tookInput.Load() {
		if s.exitsWithin(grace / 10) {
			return
		}
		s.lookAtInput()
	}
	if !s.exitsWithin(greetingSilence) && !s.heard.Load() {
		s.silent.Store(true)
		s.hangUp()
	}
}

// Close does not wait, since the SDK calls it with a lock held.
func (s *stdio) Close() error {
	go s.hangUp()
	return nil
}

func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := s.lines.next()
		msg, notMessage := jsonrpc.DecodeMessage(line)
		if notMessage == nil {
			s.heard.Store(true)
			if response, ok := msg.(*jsonrpc.Response); ok {
				if x, ok := s.waiting.LoadAndDelete(response.ID); ok {
					x.(*exchange).answerInTurn(response, s.turns)
				}
			}
			return msg, nil
		}
		_, _ = s.stderr.Write(line) // Many servers log to the wrong stream.
		if err != nil {
			return nil, err
		}
	}
}

func (s *stdio) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	x := new(exchange)
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && exchangeOf(ctx) != nil {
		x = exchangeOf(ctx)
		s.waiting.Store(req.ID, x)
		context.AfterFunc(ctx, func() { s.waiting.Delete(req.ID) })
	}
	x.sent.Store(true)
	n, err := s.write(ctx, append(line, '\n'))
	switch {
	case n == 0:
		x.sent.Store(false)
	case err != nil:
		go s.hangUp() // Nothing can follow half a line.
	default:
		s.wrote.Store(true)
	}
	return err
}

func (s *stdio) write(ctx context.Context, line []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	interrupted := make(chan struct{})
	finish := context.AfterFunc(ctx, func() {
		_ = s.stdin.SetWriteDeadline(time.Now()) // It fails only on a closed pipe, as the write then does.
		close(interrupted)
	})
	n, err := s.stdin.Write(line)
	if !finish() {
		<-interrupted
		_ = s.stdin.SetWriteDeadline(time.Time{})
	}
	return n, err
}

func (s *stdio) explain(err error) string {
	if _, ok := errors.AsType[*explained](err); ok {
		return err.Error()
	}
	why := plainly(err)
	gone := errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, sdk.ErrConnectionClosed)
	if gone && s.exitsWithin(2*grace) {
		why = "its process ended (" + s.cmd.ProcessState.String() + ")"
	}
	if said := s.stderr.String(); said != "" {
		why += "; it last wrote: " + said
	}
	return why
}
