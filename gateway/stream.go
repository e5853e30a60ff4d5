package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// An httpStream runs a streaming method into an HTTP response.
type httpStream struct {
	grpc.ServerStream // never set: the kernel uses only the methods below

	w           http.ResponseWriter
	r           *http.Request
	req         proto.Message
	contentType string
	encode      func(message any) []byte
	opening     func(metadata.MD) []byte

	mu      sync.Mutex
	started bool
	ended   bool

	// gathers is set if messages are small, and come in bursts that are best written at once.
	gathers  bool
	gathered []byte
}

// A burst is written once it has gatherBytes, or else gatherFor after it began.
const (
	gatherBytes = 32 << 10
	gatherFor   = time.Millisecond
)

func (h *httpStream) Context() context.Context { return h.r.Context() }
func (h *httpStream) RecvMsg(into any) error   { return merging(h.req)(into) }

func (h *httpStream) SendMsg(m any) error {
	b := h.encode(m)
	if h.gathers && h.gather(b) {
		return nil
	}
	return h.write(b, true)
}

// gather reports whether it had room. If the reader has gone, the request's context ends the stream.
func (h *httpStream) gather(b []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.gathered)+len(b) > gatherBytes {
		return false
	}
	if len(h.gathered) == 0 {
		time.AfterFunc(gatherFor, func() { _ = h.write(nil, false) })
	}
	h.gathered = append(h.gathered, b...)
	return true
}

func (h *httpStream) SendHeader(md metadata.MD) error { return h.write(h.opening(md), true) }

// write sends bytes now, after any that are gathered. Unless they may start the response, it drops them if
// nothing has been sent yet.
func (h *httpStream) write(b []byte, mayStart bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended || !h.started && !mayStart {
		return nil
	}
	if !h.started {
		h.started = true
		h.w.Header().Set("Content-Type", h.contentType)
		h.w.Header().Set("X-Accel-Buffering", "no")
	}
	if len(h.gathered) > 0 {
		b = append(h.gathered, b...)
		h.gathered = b[:0]
	}
	control := http.NewResponseController(h.w)
	if _, err := h.w.Write(b); err != nil || control.Flush() != nil {
		return status.Error(codes.Canceled, "the reader has gone")
	}
	_ = control.SetWriteDeadline(time.Time{}) // the pacedWriter's, which in HTTP/2 would end a quiet stream
	return nil
}

// run serves the method. It returns an error only if that came after the
// response began, and so could not be given as a status.
func (h *httpStream) run(s *Server, name string) error {
	m := s.methods.byName[name]
	err := checkQuery(h.r, m)
	if err == nil {
		err = s.stream(m, admittedFrom(h.Context()).admission, h)
	}
	if err != nil && !h.started {
		writeError(h.w, err)
		return nil
	}
	return err
}

// runFile serves a method whose stream is one file.
func (h *httpStream) runFile(s *Server, name string) {
	if h.run(s, name) != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that half a file does not look whole
	}
}

func (h *httpStream) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
}

// serveFeed serves the feed as server-sent events.
func (s *Server) serveFeed(w http.ResponseWriter, r *http.Request) {
	req := &cellwardv1.FeedRequest{}
	// A browser that reconnects keeps its first URL, so the header must win.
	for _, given := range [][2]string{
		{"after", r.URL.Query().Get("after")}, {"Last-Event-ID", r.Header.Get("Last-Event-ID")},
	} {
		if given[1] == "" {
			continue
		}
		after, err := strconv.ParseUint(given[1], 10, 64)
		if err != nil {
			writeError(w, status.Errorf(codes.InvalidArgument, "%s must be the sequence number of a fact", given[0]))
			return
		}
		req.After = &after
	}
	h := &httpStream{w: w, r: r, req: req, contentType: "text/event-stream", encode: s.events.encode, gathers: true}
	h.opening = func(md metadata.MD) []byte {
		return fmt.Appendf(nil, ": after %s\n\n", strings.Join(md["after"], ""))
	}
	defer h.end()
	go func() {
		for ticks := time.Tick(keepAlive); ; {
			select {
			case <-ticks:
				_ = h.write([]byte(": keep-alive\n\n"), false)
			case <-r.Context().Done():
				return
			}
		}
	}()
	if err := h.run(s, cellwardv1.FactService_Feed_FullMethodName); err != nil {
		_ = h.write(fmt.Appendf(nil, ": %s\n\n", errorJSON(err)), false)
	}
}

// An eventCache has the latest notices as events, so that each is encoded once for all feeds.
type eventCache [4096]atomic.Pointer[event]

type event struct {
	seq  uint64
	text []byte
}

func (c *eventCache) encode(m any) []byte {
	seq := m.(*cellwardv1.Notice).Seq
	slot := &c[seq%uint64(len(c))]
	if e := slot.Load(); e != nil && e.seq == seq {
		return e.text
	}
	data, _ := (*jsonCodec).Marshal(nil, m) // a notice holds only text that has been marshalled before
	e := &event{seq, fmt.Appendf(nil, "id: %d\ndata: %s\n", seq, data)}
	slot.Store(e)
	return e.text
}

// serveBackup serves a backup as the file itself.
func (s *Server) serveBackup(w http.ResponseWriter, r *http.Request) {
	h := &httpStream{w: w, r: r, req: &cellwardv1.BackupRequest{}, contentType: "application/octet-stream"}
	h.encode = func(m any) []byte { return m.(*cellwardv1.BackupResponse).Data }
	h.runFile(s, cellwardv1.CellService_Backup_FullMethodName)
}

// serveRecord serves an export of the record as the file itself.
func (s *Server) serveRecord(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	since, errSince := queryTime(query, "since")
	until, errUntil := queryTime(query, "until")
	if err := cmp.Or(errSince, errUntil); err != nil {
		writeError(w, err)
		return
	}
	req := &cellwardv1.ExportRecordRequest{
		Format: query.Get("format"), Scope: query.Get("scope"), Since: since, Until: until,
	}
	h := &httpStream{w: w, r: r, req: req, contentType: "application/jsonl"}
	if strings.EqualFold(req.Format, "csv") {
		h.contentType = "text/csv; charset=utf-8"
	}
	h.encode = func(m any) []byte { return m.(*cellwardv1.ExportRecordResponse).Data }
	h.runFile(s, cellwardv1.RecordService_ExportRecord_FullMethodName)
}

func queryTime(query url.Values, name string) (*timestamppb.Timestamp, error) {
	if query.Get(name) == "" {
		return nil, nil
	}
	// The plus of an offset arrives as a space unless it was escaped.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(query.Get(name), " ", "+"))
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "%s must be a time such as 2030-01-31T09:00:00Z", name)
	}
	return timestamppb.New(t), nil
}
