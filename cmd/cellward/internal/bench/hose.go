package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// Sizes that HTTP/2 and gRPC fix.
const (
	firstWindow   = 1<<16 - 1
	largestWindow = 1<<31 - 1
	frameBytes    = 16 << 10
	headerTable   = 4096
	messagePrefix = 5 // a flag and a length
)

// A hose sends asks down one gRPC connection without waiting for their answers. It
// writes HTTP/2 itself, because gRPC's client needs a goroutine for each call: under
// overload they took more of the cores than the cell that they were to measure.
type hose struct {
	headers []hpack.HeaderField
	ended   func(sent time.Time, err error) // told of each ask, by one goroutine

	writing sync.Mutex
	out     *bufio.Writer
	frames  *http2.Framer
	block   bytes.Buffer
	encoder *hpack.Encoder
	stream  uint32 // the next

	mu      sync.Mutex
	changed sync.Cond
	window  int // bytes that the node will take; no ask fills the window of its own stream
	calls   map[uint32]*call
	broken  error
}

type call struct {
	words  string
	sent   time.Time
	answer []byte
}

// dialHose connects to a node's door. The hose closes when ctx ends.
func dialHose(ctx context.Context, address, seat string, ended func(time.Time, error)) (*hose, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	h := &hose{ended: ended, out: bufio.NewWriterSize(conn, 4*frameBytes), stream: 1, calls: make(map[uint32]*call)}
	h.headers = []hpack.HeaderField{
		{Name: ":method", Value: "POST"}, {Name: ":scheme", Value: "http"}, {Name: ":authority", Value: address},
		{Name: ":path", Value: cellwardv1.AskService_CreateAsk_FullMethodName},
		{Name: "content-type", Value: "application/grpc"}, {Name: "te", Value: "trailers"},
		{Name: "authorization", Value: "Bearer " + seat},
	}
	h.changed.L, h.encoder, h.frames = &h.mu, hpack.NewEncoder(&h.block),
		http2.NewFramer(h.out, bufio.NewReaderSize(conn, 4*frameBytes))
	h.frames.ReadMetaHeaders = hpack.NewDecoder(headerTable, nil)
	_, err = h.out.WriteString(http2.ClientPreface)
	err = errors.Join(err,
		h.frames.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: largestWindow}),
		h.frames.WriteWindowUpdate(0, largestWindow-firstWindow), h.out.Flush())
	go h.loopRead()
	return h, err
}

// ask writes one ask for echo. It waits only if the node has stopped reading.
func (h *hose) ask(words string, sent time.Time) error {
	message, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, messagePrefix, len(words)+32),
		&cellwardv1.CreateAskRequest{Text: "echo, " + words, Wait: aMinute})
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(message[1:], uint32(len(message)-messagePrefix))
	id := h.stream
	h.stream += 2
	if err := h.when(func() bool { return h.window >= len(message) }, func() {
		h.window -= len(message)
		h.calls[id] = &call{words: words, sent: sent}
	}); err != nil {
		return err
	}

	h.writing.Lock()
	defer h.writing.Unlock()
	h.block.Reset()
	for _, field := range h.headers {
		_ = h.encoder.WriteField(field) // to memory
	}
	err = h.frames.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: h.block.Bytes(), EndHeaders: true})
	left := len(message)
	for part := range slices.Chunk(message, frameBytes) {
		left -= len(part)
		err = cmp.Or(err, h.frames.WriteData(id, left == 0, part))
	}
	return err
}

// drain returns once every ask has been answered.
func (h *hose) drain() error { return h.when(func() bool { return len(h.calls) == 0 }, func() {}) }

// when runs then once ready holds, both with h.mu held. It flushes before it waits.
func (h *hose) when(ready func() bool, then func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !ready() {
		go func() { _ = h.flush() }() // a broken connection fails the reader too
	}
	for !ready() {
		if h.broken != nil {
			return h.broken
		}
		h.changed.Wait()
	}
	then()
	return nil
}

func (h *hose) flush() error { return h.write(func() error { return nil }) }

func (h *hose) write(frame func() error) error {
	h.writing.Lock()
	defer h.writing.Unlock()
	return cmp.Or(frame(), h.out.Flush())
}

func (h *hose) loopRead() {
	for unread, err := uint32(0), error(nil); err == nil; {
		var frame http2.Frame
		frame, err = h.frames.ReadFrame()
		h.mu.Lock()
		switch f := frame.(type) {
		case *http2.SettingsFrame:
			if !f.IsAck() {
				h.window += firstWindow
				err = h.write(h.frames.WriteSettingsAck)
			}
		case *http2.PingFrame:
			err = h.write(func() error { return h.frames.WritePing(true, f.Data) })
		case *http2.WindowUpdateFrame:
			if f.StreamID == 0 {
				h.window += int(f.Increment)
			}
		case *http2.DataFrame:
			if c := h.calls[f.StreamID]; c != nil {
				c.answer = append(c.answer, f.Data()...)
			}
			unread += f.Length
			if unread > largestWindow/2 {
				err, unread = h.write(func() error { return h.frames.WriteWindowUpdate(0, unread) }), 0
			}
		case *http2.MetaHeadersFrame:
			if c := h.calls[f.StreamID]; c != nil && f.StreamEnded() {
				delete(h.calls, f.StreamID)
				h.ended(c.sent, c.outcome(f.Fields))
			}
		case *http2.RSTStreamFrame:
			if h.calls[f.StreamID] != nil {
				err = fmt.Errorf("the node reset a call: %v", f.ErrCode)
			}
		}
		h.broken = err
		h.mu.Unlock()
		h.changed.Broadcast()
	}
}

// outcome returns nil if the call was answered with its own words.
func (c *call) outcome(trailer []hpack.HeaderField) error {
	code, why := int(codes.Unknown), ""
	for _, field := range trailer {
		if n, err := strconv.Atoi(field.Value); field.Name == "grpc-status" && err == nil {
			code = n
		} else if field.Name == "grpc-message" {
			why = field.Value
		}
	}
	if code != int(codes.OK) {
		return status.Error(codes.Code(code), why)
	}
	var a cellwardv1.Ask
	if err := proto.Unmarshal(c.answer[min(messagePrefix, len(c.answer)):], &a); err != nil {
		return err
	}
	return checkEcho(&a, c.words)
}
