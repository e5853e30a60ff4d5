package app

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

var whole, severed = relay.Fault{}, relay.Fault{Loss: 1}

// A side is a cell of three processes, each with a relay before its seam.
type side struct {
	*local.Cell
	t      *testing.T
	door   *client.Client
	relays []*relay.UDP
}

func startSides(t *testing.T) (one, two *side) {
	deployment := must(local.Lay(local.Plan{
		Dir: t.TempDir(), Cells: []string{"one", "two"}, Nodes: 3, Metrics: true, Args: []string{"--knock-rate", "0"},
	}))
	t.Cleanup(deployment.Stop)
	one, two = &side{Cell: deployment.Cells[0], t: t}, &side{Cell: deployment.Cells[1], t: t}
	for _, s := range []*side{one, two} {
		for _, n := range s.Nodes {
			r := must(relay.NewUDP(n.Seam))
			t.Cleanup(func() { _ = r.Close() })
			s.relays, n.AdvertiseSeam = append(s.relays, r), r.Addr()
		}
	}
	check(t, deployment.Start(t.Context()))
	for _, s := range []*side{one, two} {
		s.door = must(s.Client(0))
		t.Cleanup(func() { _ = s.door.Close() })
	}
	awaitSeam(one, two)
	return one, two
}

// carry sets what happens to all that goes each way between two cells, whichever of them dialled.
func carry(one, two *side, there, back relay.Fault) {
	for _, r := range two.relays {
		r.Set(there, back)
	}
	for _, r := range one.relays {
		r.Set(back, there)
	}
}

func (s *side) peer() *cellwardv1.Peer {
	return must(s.door.ListPeers(s.t.Context(), &cellwardv1.ListPeersRequest{})).Peers[0]
}

func awaitSeam(sides ...*side) {
	for _, s := range sides {
		eventually(s.t, "the seam is up", func() bool { return s.peer().State == "up" })
	}
}

func (s *side) file(from, to int) {
	var filing errgroup.Group
	filing.SetLimit(32)
	for i := from; i < to; i++ {
		filing.Go(func() error {
			_, err := s.door.CreateAsk(s.t.Context(), &cellwardv1.CreateAskRequest{Text: fmt.Sprint("echo@two, ask ", i)})
			return err
		})
	}
	check(s.t, filing.Wait())
}

// askLocally has the cell answer its own asks, one after another, until stopped.
// An ask may wait out an election; none may fail.
func (s *side) askLocally() (progress, stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var answered atomic.Int64
	var asking sync.WaitGroup
	asking.Go(func() {
		for pace := time.Tick(20 * time.Millisecond); ; <-pace {
			a, err := s.door.Ask(ctx, "echo, local")
			if ctx.Err() != nil {
				return
			} else if a.GetReply() != "local" {
				s.t.Errorf("a local ask in cell %s gave %v, %v", s.Name, a, err)
			}
			answered.Add(1)
		}
	})
	progress = func() {
		from := answered.Load()
		eventually(s.t, "local asks are answered", func() bool { return answered.Load() >= from+3 })
	}
	return progress, func() { cancel(); asking.Wait() }
}

// repeats returns how many messages of a kind the running nodes have been delivered again.
func (s *side) repeats(kind string) (total int) {
	for _, n := range s.Nodes {
		if !n.Running() {
			continue
		}
		response, err := http.Get("http://" + n.Metrics + "/metrics")
		check(s.t, err)
		metrics := must(io.ReadAll(response.Body))
		check(s.t, response.Body.Close())
		total += must(strconv.Atoi(
			string(regexp.MustCompile(`cellward_seam_repeats_total{kind="` + kind + `"} (\d+)`).FindSubmatch(metrics)[1])))
	}
	return total
}

// hasEachOnce checks that the cell holds each ask once, with its own reply, and
// that its record has one beginning and one ending of each.
func (s *side) hasEachOnce(total int) {
	facts := map[string]int{}
	for req := (&cellwardv1.ListFactsRequest{PageSize: 1000}); ; {
		page := must(s.door.ListFacts(s.t.Context(), req))
		for _, f := range page.Facts {
			facts[f.Kind+" "+f.Ref]++
		}
		req.PageToken = page.NextPageToken
		if req.PageToken == "" {
			break
		}
	}
	replies := map[string]int{}
	for req := (&cellwardv1.ListAsksRequest{PageSize: 1000}); ; {
		page := must(s.door.ListAsks(s.t.Context(), req))
		for _, a := range page.Asks {
			if words, crossed := strings.CutPrefix(a.Text, "echo@two, "); crossed {
				replies[words]++
				if a.Reply != words || facts["ask.asked asks/"+a.Id] != 1 || facts["ask.replied asks/"+a.Id] != 1 {
					s.t.Fatalf("in cell %s, %v has %d replies on the record", s.Name, a, facts["ask.replied asks/"+a.Id])
				}
			}
		}
		req.PageToken = page.NextPageToken
		if req.PageToken == "" {
			break
		}
	}
	for i := range total {
		if n := replies[fmt.Sprint("ask ", i)]; n != 1 {
			s.t.Fatalf("cell %s has ask %d %d times", s.Name, i, n)
		}
	}
}

func killLeaders(sides ...*side) {
	var leaders []*local.Node
	for _, s := range sides {
		leaders = append(leaders, must(s.Leader(s.t.Context())))
	}
	for _, n := range leaders {
		n.Kill()
	}
}

func healAndCheck(one, two *side, total int) {
	carry(one, two, whole, whole)
	eventually(one.t, "every ask is answered", func() bool { return one.peer().Unanswered == 0 })
	one.hasEachOnce(total)
	two.hasEachOnce(total)
}

func TestAThousandAsksOutlastACutAndBothLeaders(t *testing.T) {
	const total = 1000
	one, two := startSides(t)
	progress, stop := one.askLocally()
	defer stop()

	carry(one, two, severed, severed)
	cut := time.Now()
	one.file(0, total)
	eventually(t, "they park", func() bool { return one.peer().Parked == total })
	progress()

	// By the cell's own clock, each parked within 3 s of the cut or, if it came later, of its asking.
	parked := must(one.door.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{Status: "parked", PageSize: total})).Asks
	var longest time.Duration
	for _, a := range parked {
		last := a.Journey[len(a.Journey)-1]
		if !strings.HasPrefix(last.Words, "parked") {
			t.Fatal(a)
		}
		longest = max(longest, min(last.At.AsTime().Sub(cut), last.At.AsTime().Sub(a.AskedAt.AsTime())))
	}
	t.Logf("the last parked after %v", longest)
	if len(parked) != total || longest > 3*time.Second {
		t.Fatalf("%d asks parked, the last after %v", len(parked), longest)
	}

	killLeaders(one, two)
	progress()
	healAndCheck(one, two, total)
	progress()
}

func TestAThousandAsksOutlastLostAcknowledgements(t *testing.T) {
	const total = 1000
	one, two := startSides(t)
	progress, stop := one.askLocally()
	defer stop()
	served := func() int {
		return len(must(two.door.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{Status: "replied", PageSize: total})).Asks)
	}

	// Two takes asks, and nothing that it says gets through. No link can be made like that,
	// so should this one fall before any has gone, as in an election, there is another round.
	filed := 0
	for {
		carry(one, two, whole, severed)
		one.file(filed, filed+total/2)
		eventually(t, "all park", func() bool { return one.peer().Parked == total/2 })
		filed += total / 2
		if served() > filed-total/2 {
			break
		} else if filed == total {
			t.Fatal("no ask was served")
		}
		healAndCheck(one, two, filed)
		awaitSeam(one, two)
	}
	killLeaders(one, two)
	progress()
	carry(one, two, whole, whole)
	eventually(t, "all are served", func() bool { return served() == filed })
	if two.repeats("ask") == 0 {
		t.Fatal("no ask was delivered twice")
	}
	healAndCheck(one, two, filed)

	// One takes replies, and two never hears that it did. Should the link fall
	// before any has gone, there is another round.
	for ; one.repeats("reply") == 0 || filed < total; filed += total / 2 {
		if filed > 3*total {
			t.Fatal("no reply was delivered twice")
		}
		awaitSeam(one, two)
		one.file(filed, filed+total/2)
		carry(one, two, severed, whole) // while the last of them are being answered
		eventually(t, "two gives the link up", func() bool { return two.peer().State == "down" })
		progress()
		healAndCheck(one, two, filed+total/2)
	}
}
