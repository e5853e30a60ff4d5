package raftstore

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

// repeatAfter is how long a warning stays quiet once it has been logged. A node
// that is down would otherwise fill the others' logs.
const repeatAfter = 30 * time.Second

// A quietLog logs each warning at most once in repeatAfter.
type quietLog struct {
	log  *slog.Logger
	mu   sync.Mutex
	last map[string]time.Time
}

func newQuietLog(log *slog.Logger) *quietLog {
	return &quietLog{log: log, last: make(map[string]time.Time)}
}

func (q *quietLog) warn(msg string, args ...any) {
	q.mu.Lock()
	due := time.Since(q.last[msg]) >= repeatAfter
	if due {
		q.last[msg] = time.Now()
	}
	q.mu.Unlock()
	if due {
		q.log.Warn(msg, args...)
	}
}

// forRaft returns a logger for hashicorp/raft. What Raft calls information is
// detail here, and what it calls an error is mostly a peer being away.
func (q *quietLog) forRaft() hclog.Logger {
	l := hclog.NewInterceptLogger(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	l.RegisterSink(q)
	return l
}

// routine is what Raft warns of in the course of an ordinary join, election or stop.
var routine = []string{
	"appendEntries rejected, sending older logs",
	"failed to get previous log",
	"failed to decode incoming command",
	"no known peers, aborting election",
	"rejecting pre-vote request since we have a leader",
	"rejecting vote request since we have a leader",
}

// Accept implements hclog.SinkAdapter.
func (q *quietLog) Accept(_ string, level hclog.Level, msg string, args ...any) {
	if slices.Contains(routine, msg) {
		level = hclog.Info
	}
	if level < hclog.Warn && !q.log.Enabled(context.Background(), slog.LevelDebug) {
		return
	}
	text := make([]any, len(args))
	for i, arg := range args {
		if f, ok := arg.(hclog.Format); ok && len(f) > 0 {
			arg = fmt.Sprintf(fmt.Sprint(f[0]), f[1:]...)
		}
		text[i] = fmt.Sprint(arg)
	}
	if level < hclog.Warn {
		q.log.Debug("raft: "+msg, text...)
	} else {
		q.warn("raft: "+msg, text...)
	}
}
