// Package peer carries asks to other cells and back. An ask and its letter in
// the outbox are written together; the letter goes again and again until the
// other cell has committed it; and that cell knows a second copy for what it is.
package peer

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
	"github.com/cellward/cellward/seam"
)

// The states of a peer.
const (
	unseen  = "unseen"
	up      = "up"
	down    = "down"
	refused = "refused"
)

var peers = raftstore.NewTable("peer", func(p *Peer) raftstore.Key { return raftstore.Text(p.Name) })

// A Router is this cell's side of the seam: the ask.Target of other cells, and
// the seam.Cell that they reach.
type Router struct {
	*kernel.Env
	Config

	Repeats Repeats
	wishes  sync.Map // chan struct{} by a peer's name
}

// find returns a peer that has not been removed, or raftstore.ErrNotFound.
func find(tx *raftstore.Tx, name string) (*Peer, error) {
	p, err := peers.Get(tx, raftstore.Text(name))
	if err == nil && p.Removed {
		err = raftstore.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("peer %s: %w", name, err)
	}
	return p, nil
}

// parking returns why asks for the peer must park, or "" if they need not.
func (p *Peer) parking() string {
	switch {
	case p.CutUntil != 0:
		return "the seam to cell " + p.Name + " is cut"
	case p.State == refused:
		return "cell " + p.Name + " and this one do not accept each other"
	case p.Why != "":
		return "cell " + p.Name + " cannot be reached"
	case p.Busy:
		return "cell " + p.Name + " is busy"
	}
	return ""
}

func (p *Peer) ref() string { return "peers/" + p.Name }

// CheckConfig says what is wrong with a peer as an operator gave it to a cell.
func CheckConfig(cell, name, pin string, addresses []string) error {
	if err := token.CheckName(name); err != nil {
		return fmt.Errorf("the peer's name: %w", err)
	}
	switch {
	case name == cell:
		return fmt.Errorf("%s is this cell's own name; a peer needs another", name)
	case len(addresses) > maxAddresses:
		return fmt.Errorf("a peer has at most %d addresses, each the HOST:PORT of a node's seam", maxAddresses)
	case len(addresses) == 0 && pin == "":
		return errors.New("a peer needs the HOST:PORT of a node's seam or, if it is to dial this cell, its DID")
	}
	for _, address := range addresses {
		at, isRelay := strings.CutPrefix(address, seam.RelayScheme)
		if isRelay && pin == "" {
			return errors.New("a peer that is met at a relay needs its DID, which `cellward peer invite` gives there")
		}
		host, port, err := net.SplitHostPort(at)
		if n, _ := strconv.Atoi(port); err != nil || host == "" || n < 1 || n > 65535 || len(address) > 260 {
			return fmt.Errorf("the address %s is not HOST:PORT", rpc.Quote(address))
		}
	}
	if pin != "" {
		if _, err := did.Parse(pin); err != nil {
			return fmt.Errorf("the peer's did: %w", err)
		}
	}
	return nil
}

// ErrBeingRemoved means that a peer's name is not free yet.
var ErrBeingRemoved = rpc.Conflict("that peer is still being removed; add it again in a moment")

// Given is a peer as a person or an operator names it.
type Given struct {
	Name      string   `json:"name"`
	DID       string   `json:"did,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
}

// Configure adds a peer or changes its addresses. A pin that differs from the one
// that the peer has replaces it. cause is called only if anything changes.
func (g Given) Configure(tx *raftstore.Tx, cause func() record.Cause) error {
	p, err := peers.Get(tx, raftstore.Text(g.Name))
	kind := "peer.changed"
	switch {
	case errors.Is(err, raftstore.ErrNotFound):
		p, kind = &Peer{Name: g.Name, State: unseen}, "peer.added"
	case err != nil:
		return err
	case p.Removed:
		return ErrBeingRemoved
	}
	// A flag or a manifest may still name a key that the peer has since replaced.
	samePin := g.DID == "" || g.DID == p.Did || !p.Unmet && slices.Contains(p.Was, g.DID)
	if err == nil && samePin && slices.Equal(p.Addresses, g.Addresses) {
		return nil
	}
	p.Addresses, p.Advertised = g.Addresses, nil
	if !samePin {
		p.repin(tx, g.DID)
	}
	p.revise(tx)
	return cause().Append(tx, kind, p.ref(), record.Subject{"addresses": append([]string{}, g.Addresses...), "did": p.Did})
}

// repin takes the peer for another cell under the same name, until it shows that it has only changed its key.
// What the old one took is asked after, and so ends as outcome unknown if this one does not have it.
func (p *Peer) repin(tx *raftstore.Tx, pin string) {
	p.movePin(pin)
	p.Unmet = len(p.Was) > 0
	p.Epoch, p.Advertised, p.OfferedDid, p.Checkpoint = 0, nil, "", nil
	p.Follows, p.Lost = nil, nil
	p.forgetTools(tx)
	p.State = unseen
	p.Era++
}

// revise stores an operator's change, which restarts the peer's link.
func (p *Peer) revise(tx *raftstore.Tx) {
	p.Revision++
	peers.Put(tx, p)
}

// Rebuilt is told that this cell was restored or recovered. Replies may have
// come after the point that it went back to, so every peer is asked again.
func Rebuilt(tx *raftstore.Tx) {
	for p := range peers.Scan(tx, raftstore.Range{}) {
		p.Era++
		peers.Put(tx, p)
	}
}

// List returns every peer as the doors show it.
func List(tx *raftstore.Tx) (shown []*cellwardv1.Peer) {
	for p := range peers.Scan(tx, raftstore.Range{}) {
		if !p.Removed {
			shown = append(shown, p.show(tx))
		}
	}
	return shown
}

func (p *Peer) show(tx *raftstore.Tx) *cellwardv1.Peer {
	return &cellwardv1.Peer{
		Name: p.Name, Did: p.Did, State: p.State, Why: p.trouble(), Addresses: p.Addresses, Epoch: p.Epoch,
		Unanswered: int32(awayCount.Get(tx, raftstore.Text(p.Name))),
		Parked:     int32(parkedCount.Get(tx, raftstore.Text(p.Name))),
		CutUntil:   rpc.Time(p.CutUntil), OfferedDid: p.OfferedDid, Witnessed: p.witnessed(), Alarm: p.Alarm,
		Tools: toolNames(tx, p.Name),
	}
}
