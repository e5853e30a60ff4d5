package doors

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

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestACrowdIsTurnedAwayAndThoseLetInAreServed(t *testing.T) {
	const crowd, room = 1100, 1024
	c := harness.NewCell(t, 1)
	n := c.Nodes[0]
	conn := harness.Must(grpc.NewClient("passthrough:///"+n.HTTP,
		grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	seated := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+c.Seat)
	before := len(c.Asks("replied"))

	n.Stall()
	defer n.Release()
	var callers sync.WaitGroup
	var turnedAway atomic.Int64
	for range crowd {
		callers.Go(func() {
			var trailer metadata.MD
			_, err := cellwardv1.NewAskServiceClient(conn).CreateAsk(seated,
				&cellwardv1.CreateAskRequest{Text: "echo, me too"}, grpc.Trailer(&trailer))
			if status.Code(err) == codes.ResourceExhausted && len(trailer["retry-after"]) > 0 {
				turnedAway.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	harness.Eventually(t, "those past the limit are turned away", func() bool {
		return turnedAway.Load() == crowd-room
	})
	if late := n.Rest("POST /v1/asks", `{"text": "echo, late"}`); late.Status != 429 ||
		late.Header.Get("Retry-After") == "" || !strings.Contains(late.Body, "try again") {
		t.Fatalf("got %d, %s", late.Status, late.Body)
	}
	n.Release()
	callers.Wait()
	if a := c.AskAndWait("echo, after"); a.Reply != "after" { // it comes behind all the others
		t.Fatal(a)
	}
	if got := len(c.Asks("replied")) - before - 1; got != room || turnedAway.Load() != crowd-room {
		t.Fatalf("%d were replied to and %d turned away", got, turnedAway.Load())
	}
}
