package conformance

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
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func dial(t testing.TB, door string) net.Conn {
	conn := must(net.Dial("tcp", door))
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(2*patience)))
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
	check(t, err)
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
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
	must(io.WriteString(g, http2.ClientPreface))
	check(t, g.frames.WriteSettings())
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
	_ = g.frames.WriteHeaders(http2.HeadersFrameParam{StreamID: g.stream, BlockFragment: block.Bytes(), EndHeaders: true})
	message := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(length)), body...)
	for len(message) > 0 {
		n := min(len(message), 16<<10)
		_ = g.frames.WriteData(g.stream, n == len(message) && len(body) == length, message[:n])
		message = message[n:]
	}
	g.stream += 2
}

func (g *rawGRPC) call(method, seat string, req proto.Message) {
	body := must(proto.Marshal(req))
	g.begin(method, seat, len(body), body)
}

// nextEnding returns the words with which the next call ends.
func (g *rawGRPC) nextEnding(t testing.TB) string {
	t.Helper()
	for {
		frame, err := g.frames.ReadFrame()
		check(t, err)
		if headers, ok := frame.(*http2.MetaHeadersFrame); ok && headers.StreamEnded() {
			return fmt.Sprint(headers.Fields)
		}
	}
}

// fillAPage files asks enough that the first page of their list has over 3 MiB.
func (c *testCell) fillAPage() {
	for range 7 {
		c.ask("echo, " + strings.Repeat("x", 250_000))
	}
}

func TestATokenHasACeilingOfItsOwn(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	n.door.KnockRate = 5
	c.found()
	owner := c.owner()
	held := owner.held("open floor ops")
	var scripts []*caller
	for range 8 {
		scripts = append(scripts, owner.script("retrieve"))
	}
	loop := func(script *caller) (refusal answer) {
		eventually(t, "the token is refused", func() bool {
			refusal = n.rest("GET /v1/seat", "", script.headers()...)
			return refusal.status == 429
		})
		return refusal
	}
	wantWords(t, loop(scripts[0]), "past the ceiling of 5 requests")
	scripts[1].do("GET /v1/seat", nil)

	turn := 0
	eventually(t, "the tokens are refused together", func() bool {
		turn++
		return strings.Contains(loop(scripts[turn%len(scripts)]).body, "the tokens of owner are together past their ceiling of 20")
	})
	owner.yes(held, "", "confirmed")
}

func TestRequestsThatNeverFinishHoldOnlyTheirCallersShare(t *testing.T) {
	c := newCell(t, 1)
	n := c.nodes[0]
	large := fields{"text": "echo, " + strings.Repeat("x", 200_000)}

	login := beginREST(t, n.http, "POST /v1/seats", "", 1_000_000, 100)
	wantWords(t, answerOn(t, login), "413 {\"error\": \"the request body is past the limit of 32 KiB")
	unseated := beginREST(t, n.http, "POST /v1/asks", "", 100_000, 100)
	wantWords(t, answerOn(t, unseated), "401")
	_, err := c.CreateSeat(t.Context(), &cellwardv1.CreateSeatRequest{Person: strings.Repeat("x", 40_000)})
	if status.Code(err) != codes.OutOfRange {
		t.Fatalf("a large login over gRPC: %v", err)
	}

	for _, method := range []string{
		cellwardv1.SeatService_CreateSeat_FullMethodName, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
	} {
		g := dialRawGRPC(t, n.http)
		for range 25 {
			g.begin(method, "", 1_000_000, make([]byte, 100))
		}
		wantWords(t, g.nextEnding(t), "this caller has too many bytes")
		c.owner().enrol(fmt.Sprint("ada", len(method)), "").login()
		check(t, g.Close())
	}

	script := c.owner().script("retrieve", "write")
	var stuck []net.Conn
	for range 24 {
		stuck = append(stuck, beginREST(t, n.http, "POST /v1/asks", script.seat, 1<<20, 20_000))
	}
	scriptGets := func(status int) bool {
		return n.rest("POST /v1/asks:read", jsonOf(large), script.headers()...).status == status
	}
	eventually(t, "the token has used its share", func() bool {
		stuck = append(stuck, beginREST(t, n.http, "POST /v1/asks", script.seat, 1<<20, 20_000))
		return scriptGets(429)
	})
	script.do("POST /v1/asks", fields{"text": "echo, small"})
	c.owner().do("POST /v1/asks", large)
	for _, conn := range stuck {
		check(t, conn.Close())
	}
	eventually(t, "its share is given back", func() bool { return scriptGets(200) })
}

func TestUnreadRepliesHoldOnlyTheirCallersShare(t *testing.T) {
	c := newCell(t, 1)
	n := c.nodes[0]
	c.fillAPage()
	for name, stall := range map[string]func(seat string) net.Conn{
		"REST": func(seat string) net.Conn {
			conn := beginREST(t, n.http, "GET /v1/asks", seat, 0, 0)
			for range 3 { // more than the system's own buffers take
				must(fmt.Fprintf(conn, "GET /v1/asks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", seat))
			}
			return conn
		},
		"gRPC": func(seat string) net.Conn {
			g := dialRawGRPC(t, n.http)
			g.call(cellwardv1.AskService_ListAsks_FullMethodName, seat, &cellwardv1.ListAsksRequest{})
			return g
		},
	} {
		script := c.owner().script("retrieve")
		page := func() answer { return n.rest("GET /v1/asks", "", script.headers()...) }
		var stuck []net.Conn
		eventually(t, name+": the token has used its share", func() bool {
			stuck = append(stuck, stall(script.seat), stall(script.seat))
			return strings.Contains(page().body, "this caller has too many bytes of requests and replies in flight")
		})
		script.do("GET /v1/holds", nil)
		c.owner().do("GET /v1/asks", nil)
		for _, conn := range stuck {
			check(t, conn.Close())
		}
		eventually(t, name+": its share is given back", func() bool { return page().status == 200 })
	}
	for range 10 { // replies that are read give their room back
		must(c.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{}))
	}
}

func TestEveryWaitAtADoorHasADeadline(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	c.found()
	c.fillAPage()
	n.close()
	n.door.StallTimeout = 300 * time.Millisecond
	c.start()

	login := beginREST(t, n.http, "POST /v1/seats", "", 100, 10)
	unseated := beginREST(t, n.http, "POST /v1/asks", "", 100, 10)
	probe := beginREST(t, n.http, "GET /healthz", "", 100, 10)
	call, feed := dialRawGRPC(t, n.http), dialRawGRPC(t, n.http)
	call.begin(cellwardv1.AskService_CreateAsk_FullMethodName, c.seat, 100, make([]byte, 10))
	feed.begin(cellwardv1.FactService_Feed_FullMethodName, c.seat, 100, make([]byte, 10))
	page, backup := dialRawGRPC(t, n.http), dialRawGRPC(t, n.http)
	page.call(cellwardv1.AskService_ListAsks_FullMethodName, c.seat, &cellwardv1.ListAsksRequest{})
	backup.call(cellwardv1.CellService_Backup_FullMethodName, c.seat, &cellwardv1.BackupRequest{})
	restPages := dial(t, n.http)
	askForAPage := func() error {
		_, err := fmt.Fprintf(restPages, "GET /v1/asks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", c.seat)
		return err
	}
	eventually(t, "a caller who reads no page is dropped", func() bool { return askForAPage() != nil })

	wantWords(t, answerOn(t, login), "did not arrive whole and in time")
	wantWords(t, call.nextEnding(t), "did not arrive whole and in time")
	wantWords(t, feed.nextEnding(t), "did not arrive whole and in time")
	for _, conn := range []net.Conn{login, unseated, probe, page, backup} {
		awaitClosed(t, conn)
	}
}
