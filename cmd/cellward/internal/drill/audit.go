package drill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	pageSize = 1000
	// remedyWords begin the objective that the kernel gives itself when a fault turns a watch red.
	remedyWords = "get watch "
	// readings is how often a cell is read in the hope of finding it at rest.
	readings = 5
	// readTimePerAsk lengthens the time that a cell has to list a long history.
	readTimePerAsk = time.Millisecond
)

// audit reads what every cell holds.
func (s *setup) audit(ctx context.Context) ([]Contents, error) {
	if len(s.timers) > 0 {
		s.awaitTimers(ctx)
	}
	contents := make([]Contents, len(s.cells))
	for i, c := range s.cells {
		var err error
		if contents[i], err = s.read(ctx, c); err != nil {
			return nil, fmt.Errorf("read what cell %s holds: %w", c.Name, err)
		}
	}
	return contents, nil
}

func (s *setup) read(ctx context.Context, c *cell) (h Contents, err error) {
	door, err := c.Client(0)
	if err != nil {
		return h, err
	}
	defer door.Close()
	// A stopped ask may still be on its way to its home, with no client waiting for it.
	for range readings {
		var atRest bool
		if h, atRest, err = s.readOnce(ctx, door); err != nil || atRest {
			break
		}
		if err = sleep(ctx, askWait/4); err != nil {
			break
		}
	}
	if err != nil {
		return h, err
	}

	for _, hold := range c.governed {
		h.setAside(hold)
	}

	// A feed that falls short is the checker's to report.
	h.Cell, h.Feeds = c.Name, make(map[string][]Fact)
	h.Feeds["the feed followed through the drill"], err = c.follower.upTo(ctx, len(h.Record), s.stepTimeout)
	for _, n := range c.nodes {
		own, failure := follow(ctx, []string{n.URL()}, c.Seat)
		if failure != nil {
			return h, failure
		}
		h.Feeds["the feed of node "+n.String()], failure = own.upTo(ctx, len(h.Record), s.stepTimeout)
		err = errors.Join(err, failure, own.Close())
	}
	if err != nil {
		return h, err
	}
	h.States, err = s.stateHashes(ctx, c)
	return h, err
}

// readOnce lists a cell's asks and facts, and reports whether no ask or hold was under way meanwhile.
func (s *setup) readOnce(ctx context.Context, door *client.Client) (h Contents, atRest bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*s.stepTimeout+time.Duration(s.load.begun())*readTimePerAsk)
	defer cancel()
	before, err := door.GetCheckpoint(ctx, &pb.GetCheckpointRequest{})
	if err != nil {
		return h, false, err
	}
	for token, more := "", true; more; more = token != "" {
		page, err := door.ListAsks(ctx, &pb.ListAsksRequest{PageSize: pageSize, PageToken: token})
		if err != nil {
			return h, false, err
		}
		for _, a := range page.Asks {
			if strings.HasPrefix(a.Text, remedyWords) {
				h.Aside = append(h.Aside, a.Id)
			} else {
				h.Asks = append(h.Asks, ListedAsk{a.Id, a.Text, a.Status, a.Reply})
			}
		}
		token = page.NextPageToken
	}
	for token, more := "", true; more; more = token != "" {
		page, err := door.ListFacts(ctx, &pb.ListFactsRequest{PageSize: pageSize, PageToken: token})
		if err != nil {
			return h, false, err
		}
		for _, f := range page.Facts {
			h.Record = append(h.Record, Fact{f.Seq, f.Kind, path.Base(f.Ref)})
		}
		token = page.NextPageToken
	}
	if err := h.readHolds(ctx, door); err != nil {
		return h, false, err
	}
	living := slices.ContainsFunc(h.Asks, func(a ListedAsk) bool { return !isEnding(a.Status) && a.Status != onHold })
	changed := slices.ContainsFunc(h.Record, func(f Fact) bool {
		return f.Seq > before.Size && !slices.Contains(h.Aside, f.ID) &&
			(strings.HasPrefix(f.Kind, "ask.") || strings.HasPrefix(f.Kind, "hold."))
	})
	return h, !living && !changed && before.Size <= uint64(len(h.Record)), nil
}

func (h *Contents) setAside(hold *pb.Hold) {
	h.Aside = append(h.Aside, hold.Id, hold.AskId)
	h.Holds = slices.DeleteFunc(h.Holds, func(l ListedHold) bool { return l.ID == hold.Id })
	h.Asks = slices.DeleteFunc(h.Asks, func(l ListedAsk) bool { return l.ID == hold.AskId })
}

// readHolds lists a cell's holds, and the floors that they may have opened.
func (h *Contents) readHolds(ctx context.Context, door *client.Client) error {
	for token, more := "", true; more; more = token != "" {
		page, err := door.ListHolds(ctx, &pb.ListHoldsRequest{PageSize: pageSize, PageToken: token})
		if err != nil {
			return err
		}
		for _, hold := range page.Holds {
			h.Holds = append(h.Holds, ListedHold{hold.Id, hold.Status, hold.Digest})
		}
		token = page.NextPageToken
	}
	for token, more := "", true; more; more = token != "" {
		page, err := door.ListLevels(ctx, &pb.ListLevelsRequest{PageSize: pageSize, PageToken: token})
		if err != nil {
			return err
		}
		for _, l := range page.Levels {
			h.Floors = append(h.Floors, path.Base(l.Scope))
		}
		token = page.NextPageToken
	}
	return nil
}

// A follower reads a feed from its first fact, moving among some doors as they fail.
type follower struct {
	door   *client.Client
	cancel context.CancelFunc
	done   chan struct{}

	mu    sync.Mutex
	facts []Fact
	err   error
}

func follow(ctx context.Context, urls []string, seat string) (*follower, error) {
	door, err := client.New(client.Config{URLs: urls, Seat: seat, Patience: math.MaxInt64 / 2})
	if err != nil {
		return nil, err
	}
	f := &follower{door: door, done: make(chan struct{})}
	ctx, f.cancel = context.WithCancel(ctx)
	go func() {
		defer close(f.done)
		for n, err := range door.Notices(ctx, new(uint64(0))) {
			f.mu.Lock()
			f.err = err
			if err == nil {
				f.facts = append(f.facts, Fact{n.Seq, n.Kind, n.Id})
			}
			f.mu.Unlock()
		}
	}()
	return f, nil
}

// read returns the facts so far.
func (f *follower) read() []Fact {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.facts
}

// upTo returns what has been read, once that is so many facts or no more have come within the step timeout.
func (f *follower) upTo(ctx context.Context, count int, stepTimeout time.Duration) ([]Fact, error) {
	for had, deadline := 0, time.Now().Add(stepTimeout); ; {
		f.mu.Lock()
		facts, err := f.facts, f.err
		f.mu.Unlock()
		if len(facts) > had {
			had, deadline = len(facts), time.Now().Add(stepTimeout)
		}
		if err != nil {
			return nil, fmt.Errorf("follow the feed after fact %d: %w", len(facts), err)
		} else if len(facts) >= count || time.Now().After(deadline) {
			return facts, nil
		}
		if err := sleep(ctx, recheck/4); err != nil {
			return nil, err
		}
	}
}

func (f *follower) Close() error {
	f.cancel()
	<-f.done
	return f.door.Close()
}
