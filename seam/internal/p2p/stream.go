package p2p

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-yamux/v5"
)

// A Stream is one ordered exchange of bytes. A stalled one delays no other.
type Stream struct {
	Conn *Conn

	stream   network.Stream
	writer   io.Writer
	reader   *bufio.Reader
	watching sync.WaitGroup
}

func newStream(c *Conn, s network.Stream, negotiated io.ReadWriter) *Stream {
	return &Stream{Conn: c, stream: s, writer: negotiated, reader: bufio.NewReader(negotiated)}
}

func (s *Stream) Read(b []byte) (int, error) {
	s.watching.Wait()
	n, err := s.reader.Read(b)
	return n, commonError(err)
}

func (s *Stream) Write(b []byte) (int, error) {
	n, err := s.writer.Write(b)
	return n, commonError(err)
}

func commonError(err error) error {
	if errors.Is(err, yamux.ErrTimeout) {
		return os.ErrDeadlineExceeded
	}
	return err
}

// WhileAwaited returns a context that ends when the other side next writes, or gives the stream up.
func (s *Stream) WhileAwaited(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	s.watching.Go(func() {
		defer cancel()
		_, _ = s.reader.Peek(1) // the next Read has the error again
	})
	return ctx
}

// SetDeadline fails the reads and writes that have not ended by a time.
func (s *Stream) SetDeadline(t time.Time) { _ = s.stream.SetDeadline(t) } // fails only once they would anyway

// Close stops reading, and still delivers what was written.
func (s *Stream) Close() { _ = s.stream.Close() } // fails only after a reset

// Reset abandons the stream, failing any read or write in progress.
func (s *Stream) Reset() { _ = s.stream.Reset() } // fails only if the connection has ended
