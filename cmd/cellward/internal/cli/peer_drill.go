package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	drillPoll     = 200 * time.Millisecond
	drillPatience = time.Minute // for the answers, once the seam is healed
)

// PeerDrillFlags are those of `drill --peer`, which partitions the user's own running cell.
type PeerDrillFlags struct {
	Peer, alsoFrom string
	where          *whereFlags
	yes            *yesFlags
}

// NewPeerDrillFlags declares them.
func NewPeerDrillFlags(cmd *cobra.Command) *PeerDrillFlags {
	f := &PeerDrillFlags{where: newWhereFlags(cmd), yes: newYesFlags(cmd)}
	cmd.Flags().StringVar(&f.Peer, "peer", "", "drill your own running cell, by cutting it from this peer")
	cmd.Flags().StringVar(&f.alsoFrom, "also-from", "",
		"with --peer, that cell as up or login saved it: ask from there too")
	return f
}

// A peerDrill is one run of it.
type peerDrill struct {
	Session
	peer  string
	mark  string // begins the words of each of its asks
	sides []*drillSide
}

// A drillSide is a cell that asks across the cut.
type drillSide struct {
	*client.Client
	name, other string
	asks        []*cellwardv1.Ask
}

// Run holds for a Yes, and then drills with so many asks and a cut of at most some length.
func (f *PeerDrillFlags) Run(ctx context.Context, out *command.Printer, asks int, length time.Duration) error {
	s, err := f.where.connect(out)
	if err != nil {
		return err
	}
	defer s.Close()
	own, err := s.GetCell(ctx, &cellwardv1.GetCellRequest{})
	if err != nil {
		return err
	}
	d := &peerDrill{Session: s, peer: f.Peer, mark: "drill " + strings.ToLower(rand.Text()[:8])}
	d.sides = []*drillSide{{Client: s.Client, name: own.Name, other: f.Peer}}
	i := slices.IndexFunc(own.Peers, func(p *cellwardv1.Peer) bool { return p.Name == f.Peer })
	if i < 0 || own.Peers[i].State != "up" {
		return fmt.Errorf("a drill needs a peer that is up, and %s is not; see `%s`", f.Peer, s.where.command("peer", "ls"))
	}
	if f.alsoFrom != "" {
		other, err := dialSaved(ctx, f.alsoFrom, own.Peers[i].Did)
		if err != nil {
			return fmt.Errorf("--also-from: %w", err)
		}
		defer other.Close()
		d.sides = append(d.sides, &drillSide{Client: other, name: f.Peer, other: own.Name})
	}
	req := &cellwardv1.DrillPeerRequest{Name: f.Peer, Duration: durationpb.New(length), Asks: uint32(asks)}
	if err := d.awaitYes(ctx, req, f.yes); err != nil {
		return err
	}
	return d.run(ctx, asks, length, own)
}

// dialSaved returns a client of a saved cell, with its saved seat and no other.
func dialSaved(ctx context.Context, name, did string) (*client.Client, error) {
	where, err := (&whereFlags{cell: name}).resolve()
	if err != nil {
		return nil, err
	}
	seat, err := os.ReadFile(where.SeatFile)
	if err != nil {
		return nil, fmt.Errorf("read its seat: %w", err)
	}
	c, err := dial(where, string(seat))
	if err != nil {
		return nil, err
	}
	found, err := c.GetCell(ctx, &cellwardv1.GetCellRequest{})
	if err == nil && found.Did != did {
		err = fmt.Errorf("the cell that was saved as %s is not that peer", name)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (d *peerDrill) tell(format string, args ...any) {
	fmt.Fprintf(d.Cmd.ErrOrStderr(), format+"\n", args...)
}

// awaitYes returns once the drill's hold has made the cut. If the wait is interrupted, it cancels the hold.
func (d *peerDrill) awaitYes(ctx context.Context, req *cellwardv1.DrillPeerRequest, flags *yesFlags) error {
	h, err := d.DrillPeer(ctx, req)
	if err != nil {
		return err
	}
	id := h.Id
	d.printHold(d.Cmd.ErrOrStderr(), h)
	h, err = flags.give(ctx, d.Session, h)
	if err == nil && h.Status == HoldOpen {
		d.tell("The drill begins when this has its Yes.")
	}
	for err == nil && h.Status == HoldOpen {
		time.Sleep(drillPoll)
		h, err = d.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: id})
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = d.CancelHold(ctx, &cellwardv1.CancelHoldRequest{Id: id}) // if it stays, a Yes makes only the cut
		return err
	}
	if h.Status != holdConfirmed {
		return fmt.Errorf("the drill's hold is %s, so nothing was done", h.Status)
	}
	return nil
}

func (d *peerDrill) run(ctx context.Context, asks int, length time.Duration, own *cellwardv1.Cell) error {
	whileCut, cancel := context.WithTimeoutCause(ctx, length,
		fmt.Errorf("the cut of %s ended before the drill had done; give a longer --for", length))
	defer cancel()
	failure := d.underCut(whileCut, asks, own)
	if whileCut.Err() != nil && failure != nil {
		failure = context.Cause(whileCut)
	}

	healing, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_, err := d.HealPeer(healing, &cellwardv1.HealPeerRequest{Name: d.peer})
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	healed := time.Now()
	d.tell("The seam is healed.")

	ctx, cancel = context.WithTimeout(ctx, drillPatience)
	defer cancel()
	for _, side := range d.sides {
		if err := d.checkAnswers(ctx, side); err != nil {
			return err
		}
	}
	total, took := asks*len(d.sides), time.Since(healed)
	return d.Say(map[string]any{"passed": true, "peer": d.peer, "mark": d.mark, "asks": total, "seconds": took.Seconds()},
		"Passed: %d asks parked, and each was taken up once and answered once, within %.2f s of the heal. "+
			"Their words begin with “%s”.", total, took.Seconds(), d.mark)
}

func (d *peerDrill) underCut(ctx context.Context, asks int, own *cellwardv1.Cell) error {
	d.tell("The seam to %s is cut.", d.peer)
	for _, side := range d.sides {
		for n := range asks {
			text := fmt.Sprintf("echo@%s, %s %d", side.other, d.mark, n+1)
			a, err := side.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: text})
			if err != nil {
				return err
			}
			side.asks = append(side.asks, a)
		}
	}
	if len(own.Nodes) > 1 {
		moved, err := d.TransferLead(ctx, &cellwardv1.TransferLeadRequest{})
		if err != nil {
			return fmt.Errorf("move the lead: %w", err)
		}
		d.tell("The lead has moved to %s.", moved.Leader)
	}
	for _, side := range d.sides {
		if err := side.checkParked(ctx, d.mark); err != nil {
			return err
		}
		d.tell("Cell %s has parked %d asks, and still answers its own.", side.name, asks)
	}
	return nil
}

func (s *drillSide) checkParked(ctx context.Context, mark string) (err error) {
	for _, a := range s.asks {
		for id := a.Id; ; time.Sleep(drillPoll) {
			a, err = s.GetAsk(ctx, &cellwardv1.GetAskRequest{Id: id})
			if err != nil {
				return err
			}
			if client.Ended(a) {
				return fmt.Errorf("ask %s of cell %s was %s while the seam was cut: %s", id, s.name, a.Status, a.Reply)
			}
			if a.Status == "parked" {
				break
			}
		}
	}
	a, err := s.Ask(ctx, "echo, "+mark)
	if err == nil && a.Reply != mark {
		return fmt.Errorf("cell %s did not answer its own echo under the cut: it is %s", s.name, a.Status)
	}
	return err
}

// checkAnswers wants each ask answered with its own words, and taken up once by its home's account. The origin
// has checked the signature of that. With a seat at the home, it looks there too.
func (d *peerDrill) checkAnswers(ctx context.Context, s *drillSide) error {
	for _, filed := range s.asks {
		a, err := s.Follow(ctx, filed, func(*cellwardv1.Step) {})
		if err != nil {
			return fmt.Errorf("await ask %s of cell %s: %w", filed.Id, s.name, err)
		}
		_, words, _ := strings.Cut(filed.Text, ", ")
		taken := 0
		for _, step := range a.Journey {
			if strings.HasPrefix(step.Words, "cell "+s.other+" took it") {
				taken++
			}
		}
		if a.Status != "replied" || a.Reply != words || taken != 1 {
			return fmt.Errorf("ask %s of cell %s was taken up %d times, and is %s: %s", a.Id, s.name, taken, a.Status, a.Reply)
		}
		if err := d.checkAtHome(ctx, s.other, a); err != nil {
			return err
		}
	}
	return nil
}

func (d *peerDrill) checkAtHome(ctx context.Context, name string, a *cellwardv1.Ask) error {
	i := slices.IndexFunc(d.sides, func(s *drillSide) bool { return s.name == name })
	if i < 0 {
		return nil
	}
	served, err := d.sides[i].GetAsk(ctx, &cellwardv1.GetAskRequest{Id: a.ServedAs})
	if err == nil && served.Reply != a.Reply {
		return fmt.Errorf("cell %s has another answer to ask %s: %s", name, a.Id, served.Reply)
	}
	return err
}
