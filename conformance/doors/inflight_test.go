package doors

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func dial(t testing.TB, door string) net.Conn {
	conn := harness.Must(net.Dial("tcp", door))
	t.Cleanup(func() { _ = conn.Close() })
	harness.Check(t, conn.SetDeadline(time.Now().Add(2*harness.Patience)))
	return conn
}

// beginREST sends a request that says it has length bytes, and only sent of them. It reads nothing.
func beginREST(t testing.TB, door, line, seat string, length, sent int) net.Conn {
	conn := dial(t, door)
	head := fmt.Sprintf("%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		line, door, seat, length)
	_, _ = io.WriteString(conn, head+strings.Repeat(" ", sent)) // the door may have closed it
	return conn
}

func answerOn(t testing.TB, conn net.Conn) string {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	harness.Check(t, err)
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, harness.Must(io.ReadAll(response.Body)))
}

// awaitClosed reads what is left on a connection, and ends the test unless the door closes it.
func awaitClosed(t testing.TB, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection stayed open")
	}
}

// A rawGRPC is a gRPC client that need not finish a request, and never makes room for a reply.
type rawGRPC struct {
	net.Conn
	frames *http2.Framer
	stream uint32
}

func dialRawGRPC(t testing.TB, door string) *rawGRPC {
	g := &rawGRPC{Conn: dial(t, door), stream: 1}
	g.frames = http2.NewFramer(g, g)
	g.frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	harness.Must(io.WriteString(g, http2.ClientPreface))
	harness.Check(t, g.frames.WriteSettings())
	return g
}

// begin starts a call whose message has length bytes, and sends those of body.
func (g *rawGRPC) begin(method, seat string, length int, body []byte) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range [][2]string{
		{":method", "POST"}, {":scheme", "http"}, {":path", method}, {":authority", "localhost"},
		{"content-type", "application/grpc"}, {"authorization", "Bearer " + seat},
	} {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true})
	}
	// The door may have closed the connection, which whoever reads it will see.
	_ = g.frames.WriteHeaders(http2.HeadersFrameParam{
		StreamID: g.stream, BlockFragment: block.Bytes(), EndHeaders: true,
	})
	message := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(length)), body...)
	for len(message) > 0 {
		n := min(len(message), 16<<10)
		_ = g.frames.WriteData(g.stream, n == len(message) && len(body) == length, message[:n])
		message = message[n:]
	}
	g.stream += 2
}

func (g *rawGRPC) call(method, seat string, req proto.Message) {
	body := harness.Must(proto.Marshal(req))
	g.begin(method, seat, len(body), body)
}

// nextEnding returns the words with which the next call ends.
func (g *rawGRPC) nextEnding(t testing.TB) string {
	t.Helper()
	for {
		frame, err := g.frames.ReadFrame()
		harness.Check(t, err)
		if headers, ok := frame.(*http2.MetaHeadersFrame); ok && headers.StreamEnded() {
			return fmt.Sprint(headers.Fields)
		}
	}
}

// fillAPage files asks enough that the first page of their list has over 3 MiB.
func fillAPage(c *harness.Cell) {
	for range 7 {
		c.AskAndWait("echo, " + strings.Repeat("x", 250_000))
	}
}

func TestATokenHasACeilingOfItsOwn(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	n.Door.KnockRate = 5
	c.Found()
	owner := c.Owner()
	held := owner.Held("open floor ops")
	var scripts []*harness.Caller
	for range 8 {
		scripts = append(scripts, owner.Script("retrieve"))
	}
	// They ask all at once, or a busy machine might keep them under their rate.
	refuse := func(callers []*harness.Caller, words string) {
		harness.Eventually(t, "a refusal says "+words, func() bool {
			var refused atomic.Bool
			var asking sync.WaitGroup
			for _, script := range callers {
				asking.Go(func() {
					answer := n.Rest("GET /v1/seat", "", script.Headers()...)
					if answer.Status == 429 && strings.Contains(answer.Body, words) {
						refused.Store(true)
					}
				})
			}
			asking.Wait()
			return refused.Load()
		})
	}
	refuse(slices.Repeat(scripts[:1], 20), "past the rate limit of 5 requests")
	scripts[1].Do("GET /v1/seat", nil)
	refuse(slices.Repeat(scripts, 5), "the tokens of owner are together past their rate limit of 20")
	owner.Yes(held, "", "confirmed")
}

func TestRequestsThatNeverFinishHoldOnlyTheirCallersShare(t *testing.T) {
	c := harness.NewCell(t, 1)
	n := c.Nodes[0]
	large := harness.Fields{"text": "echo, " + strings.Repeat("x", 200_000)}

	login := beginREST(t, n.HTTP, "POST /v1/seats", "", 1_000_000, 100)
	harness.WantWords(t, answerOn(t, login), "413 {\"error\": \"the request body is past the limit of 32 KiB")
	unseated := beginREST(t, n.HTTP, "POST /v1/asks", "", 100_000, 100)
	harness.WantWords(t, answerOn(t, unseated), "401")
	_, err := c.CreateSeat(t.Context(), &cellwardv1.CreateSeatRequest{Person: strings.Repeat("x", 40_000)})
	if status.Code(err) != codes.OutOfRange {
		t.Fatalf("a large login over gRPC: %v", err)
	}

	for _, method := range []string{
		cellwardv1.SeatService_CreateSeat_FullMethodName, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
	} {
		g := dialRawGRPC(t, n.HTTP)
		for range 25 {
			g.begin(method, "", 1_000_000, make([]byte, 100))
		}
		harness.WantWords(t, g.nextEnding(t), "this caller has too many bytes")
		c.Owner().Enrol(fmt.Sprint("ada", len(method)), "").Login()
		harness.Check(t, g.Close())
	}

	script := c.Owner().Script("retrieve", "write")
	var stuck []net.Conn
	for range 24 {
		stuck = append(stuck, beginREST(t, n.HTTP, "POST /v1/asks", script.Seat, 1<<20, 20_000))
	}
	scriptGets := func(status int) bool {
		return n.Rest("POST /v1/asks:read", harness.JSONOf(large), script.Headers()...).Status == status
	}
	harness.Eventually(t, "the token has used its share", func() bool {
		stuck = append(stuck, beginREST(t, n.HTTP, "POST /v1/asks", script.Seat, 1<<20, 20_000))
		return scriptGets(429)
	})
	script.Do("POST /v1/asks", harness.Fields{"text": "echo, small"})
	c.Owner().Do("POST /v1/asks", large)
	for _, conn := range stuck {
		harness.Check(t, conn.Close())
	}
	harness.Eventually(t, "its share is given back", func() bool { return scriptGets(200) })
}

func TestUnreadRepliesHoldOnlyTheirCallersShare(t *testing.T) {
	c := harness.NewCell(t, 1)
	n := c.Nodes[0]
	fillAPage(c)
	for name, stall := range map[string]func(seat string) net.Conn{
		"REST": func(seat string) net.Conn {
			conn := beginREST(t, n.HTTP, "GET /v1/asks", seat, 0, 0)
			for range 3 { // more than the system's own buffers take
				harness.Must(fmt.Fprintf(conn,
					"GET /v1/asks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", seat))
			}
			return conn
		},
		"gRPC": func(seat string) net.Conn {
			g := dialRawGRPC(t, n.HTTP)
			g.call(cellwardv1.AskService_ListAsks_FullMethodName, seat, &cellwardv1.ListAsksRequest{})
			return g
		},
	} {
		script := c.Owner().Script("retrieve")
		page := func() harness.Answer { return n.Rest("GET /v1/asks", "", script.Headers()...) }
		var stuck []net.Conn
		harness.Eventually(t, name+": the token has used its share", func() bool {
			stuck = append(stuck, stall(script.Seat), stall(script.Seat))
			return strings.Contains(page().Body, "this caller has too many bytes of requests and replies in flight")
		})
		script.Do("GET /v1/holds", nil)
		c.Owner().Do("GET /v1/asks", nil)
		for _, conn := range stuck {
			harness.Check(t, conn.Close())
		}
		harness.Eventually(t, name+": its share is given back", func() bool { return page().Status == 200 })
	}
	for range 10 { // replies that are read give their room back
		harness.Must(c.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{}))
	}
}

func TestEveryWaitAtADoorHasADeadline(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	c.Found()
	fillAPage(c)
	n.Close()
	n.Door.StallTimeout = 300 * time.Millisecond
	c.Start()

	login := beginREST(t, n.HTTP, "POST /v1/seats", "", 100, 10)
	unseated := beginREST(t, n.HTTP, "POST /v1/asks", "", 100, 10)
	probe := beginREST(t, n.HTTP, "GET /healthz", "", 100, 10)
	call, feed := dialRawGRPC(t, n.HTTP), dialRawGRPC(t, n.HTTP)
	call.begin(cellwardv1.AskService_CreateAsk_FullMethodName, c.Seat, 100, make([]byte, 10))
	feed.begin(cellwardv1.FactService_Feed_FullMethodName, c.Seat, 100, make([]byte, 10))
	page, backup := dialRawGRPC(t, n.HTTP), dialRawGRPC(t, n.HTTP)
	page.call(cellwardv1.AskService_ListAsks_FullMethodName, c.Seat, &cellwardv1.ListAsksRequest{})
	backup.call(cellwardv1.CellService_Backup_FullMethodName, c.Seat, &cellwardv1.BackupRequest{})
	restPages := dial(t, n.HTTP)
	askForAPage := func() error {
		_, err := fmt.Fprintf(restPages,
			"GET /v1/asks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", c.Seat)
		return err
	}
	harness.Eventually(t, "a caller who reads no page is dropped", func() bool { return askForAPage() != nil })

	harness.WantWords(t, answerOn(t, login), "did not arrive whole and in time")
	harness.WantWords(t, call.nextEnding(t), "did not arrive whole and in time")
	harness.WantWords(t, feed.nextEnding(t), "did not arrive whole and in time")
	for _, conn := range []net.Conn{login, unseated, probe, page, backup} {
		awaitClosed(t, conn)
	}
}
