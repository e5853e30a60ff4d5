package conformance

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestACrowdIsTurnedAwayAndThoseLetInAreServed(t *testing.T) {
	const crowd, room = 1100, 1024
	c := newCell(t, 1)
	n := c.nodes[0]
	conn := must(grpc.NewClient("passthrough:///"+n.http, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	seated := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+c.seat)
	before := len(c.asks("replied"))

	n.stall()
	defer n.release()
	var callers sync.WaitGroup
	var turnedAway atomic.Int64
	for range crowd {
		callers.Go(func() {
			var trailer metadata.MD
			_, err := cellwardv1.NewAskServiceClient(conn).CreateAsk(seated, &cellwardv1.CreateAskRequest{Text: "echo, me too"}, grpc.Trailer(&trailer))
			if status.Code(err) == codes.ResourceExhausted && len(trailer["retry-after"]) > 0 {
				turnedAway.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	eventually(t, "those past the limit are turned away", func() bool { return turnedAway.Load() == crowd-room })
	if late := n.rest("POST /v1/asks", `{"text": "echo, late"}`); late.status != 429 || late.header.Get("Retry-After") == "" || !strings.Contains(late.body, "try again") {
		t.Fatalf("got %d, %s", late.status, late.body)
	}
	n.release()
	callers.Wait()
	if a := c.ask("echo, after"); a.Reply != "after" { // it comes behind all the others
		t.Fatal(a)
	}
	if got := len(c.asks("replied")) - before - 1; got != room || turnedAway.Load() != crowd-room {
		t.Fatalf("%d were replied to and %d turned away", got, turnedAway.Load())
	}
}
