package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Body is an agent that lives in this process and takes its asks from a cell.
// Any number of processes may serve one body, with the same key.
type Body struct {
	// Name is what people address it by, and Key what it proves itself and signs its replies with.
	Name string
	Key  *did.Key
	// About says in a line what it does.
	About string
	// Scope is its level, such as "f:ops". By default it is where it was, or the universe.
	Scope string
	// Tools are those that it may call: "SERVER/TOOL", "SERVER/*" or a built-in's name.
	Tools []string
	// Expose names the peers that may ask it.
	Expose []string
	// Cell, if set, is the only cell that it will serve.
	Cell did.DID
	// AtOnce is how many asks it has in hand, held ones among them. It is 64 by default.
	AtOnce int
	// Log is told which hold admits the body, and of outages. It is slog's default unless set.
	Log *slog.Logger
}

// A Handler answers one ask. An error or a panic fails the ask, in words that the
// asker sees. ctx ends when the ask is stopped or is no longer this process's.
//
// If the process dies, the handler is run again from its start; see [Task.Step] and [Task.Call].
type Handler func(ctx context.Context, task *Task) (reply string, err error)

// A server is a Body while it serves.
type server struct {
	Body
	cell      *Client
	handle    Handler
	lease     atomic.Pointer[lease]
	away      atomic.Bool // the last call found no cell
	draftTurn <-chan time.Time
}

// Serve joins the cell, waits to be admitted, and answers asks through any outage
// of the cell. It needs no seat. It returns nil once ctx has ended and its handlers
// have returned, and their asks are delivered again. An error means that the cell
// will not have the body.
func (b Body) Serve(ctx context.Context, cfg Config, handle Handler) error {
	switch {
	case b.Name == "" || b.Key == nil || handle == nil:
		return errors.New("a body needs a Name, a Key and a handler")
	case b.AtOnce < 0:
		return errors.New("a body's AtOnce cannot be negative")
	}
	cfg.Seat, cfg.Patience = "", time.Second // persist does the waiting, and says why
	cell, err := New(cfg)
	if err != nil {
		return err
	}
	defer func() { _ = cell.Close() }()
	b.Log = cmp.Or(b.Log, slog.Default()).With("body", b.Name)
	s := &server{Body: b, cell: cell, handle: handle, draftTurn: time.Tick(draftPace)}
	s.lease.Store(newLease(""))

	serving, stop := context.WithCancel(ctx)
	var taking sync.WaitGroup
	taking.Go(func() { s.loopTake(serving) })
	err = s.loopLease(serving)
	stop()
	taking.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("join as %s: %w", b.Name, plain(err))
}

// loopTake claims an ask whenever there is room for one.
func (s *server) loopTake(ctx context.Context) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for inHand := make(chan struct{}, cmp.Or(s.AtOnce, defaultAtOnce)); ctx.Err() == nil; {
		if l := s.lease.Load(); l.token == "" {
			select {
			case <-l.replaced:
			case <-ctx.Done():
			}
			continue
		}
		select {
		case inHand <- struct{}{}:
		case <-ctx.Done():
			return
		}
		res, err := leased(ctx, s, s.cell.TakeWork, &cellwardv1.TakeWorkRequest{Wait: durationpb.New(pollWait)})
		if task := res.GetTask(); task != nil {
			handlers.Go(func() {
				defer func() { <-inHand }()
				s.work(ctx, newTask(s, task))
			})
			continue
		}
		<-inHand
		if err != nil && ctx.Err() == nil {
			if !isLost(err) {
				s.Log.Warn("could not take an ask", "error", err)
			}
			sleep(ctx, longPause)
		}
	}
}

// work runs the handler while keeping its claim, and ends the ask.
func (s *server) work(ctx context.Context, t *Task) {
	ctx, cancel := context.WithCancelCause(ctx)
	var keeping sync.WaitGroup
	defer keeping.Wait()
	defer cancel(nil)
	keeping.Go(func() { cancel(t.loopRenew(ctx)) })
	keeping.Go(func() { t.loopDraft(ctx) })

	reply, failure := s.run(ctx, t)
	if ctx.Err() != nil {
		return
	}
	req := &cellwardv1.FinishWorkRequest{AskId: t.Ask.Id, Claim: t.claim}
	if failure != nil {
		s.Log.Warn("an ask failed", "ask", t.Ask.Id, "error", failure)
		req.Error = cmp.Or(fit(failure.Error(), errorBytes, "…"), "it gave no reason")
	} else {
		req.Reply = fit(reply, textBytes, "\n[cut here: a reply keeps at most 256 KiB]")
		req.Signature = signReply(s.Key, t.Ask.Id, req.Reply)
	}
	if _, err := leased(ctx, s, s.cell.FinishWork, req); err != nil && ctx.Err() == nil && !isLost(err) {
		s.Log.Warn("could not end an ask, so it will be delivered again", "ask", t.Ask.Id, "error", err)
	}
}

func (s *server) run(ctx context.Context, t *Task) (reply string, err error) {
	defer func() {
		if p := recover(); p != nil {
			s.Log.Error("the handler panicked", "ask", t.Ask.Id, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return s.handle(ctx, t)
}

func signReply(key *did.Key, id, reply string) []byte {
	sum := sha256.Sum256([]byte(reply))
	// id came as UTF-8
	statement, _ := canon.Marshal(map[string]any{"ask": id, "reply_sha256": hex.EncodeToString(sum[:])})
	return key.Sign("reply/v1", statement)
}

// isLost reports whether an error says that an ask is no longer this process's.
func isLost(err error) bool {
	code := status.Code(err)
	return code == codes.FailedPrecondition || code == codes.NotFound || code == codes.Unauthenticated
}

// fit returns text as UTF-8 of at most so many bytes, ending in notice if it was cut.
func fit(text string, most int, notice string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(notice)], "") + notice
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
