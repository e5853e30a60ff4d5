package harness

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A Cell is real nodes in this process, each behind a real door.
type Cell struct {
	*client.Client // the owner's, through any node

	T          testing.TB
	Name       string
	Secret     did.Secret
	SecretFile string
	Seat       string
	Nodes      []*Node
	masters    []*Caller // besides the owner
}

// PlanCell plans a cell, so that a test may change its nodes before they start.
func PlanCell(t testing.TB, name string, size int) *Cell {
	c := &Cell{T: t, Name: name, Secret: did.NewSecret(), SecretFile: filepath.Join(t.TempDir(), "secret")}
	Check(t, os.WriteFile(c.SecretFile, c.Secret.Text(), 0o600))
	var join []string
	for i := range size {
		n := &Node{Cell: c, HTTP: FreeAddr(t)}
		n.Config = cell.Config{
			SecretFile: c.SecretFile, Cell: name, Node: fmt.Sprint("n", i), AdvertiseHTTP: n.HTTP,
			Cluster: FreeAddr(t), Seam: FreeAddr(t), At: n.at,
		}
		if _, benchmark := t.(*testing.B); !benchmark {
			n.Config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil)).With("node", name+"/"+n.Config.Node)
			n.Door.Logger = n.Config.Logger
		}
		n.wipe()
		c.Nodes, join = append(c.Nodes, n), append(join, n.Config.Cluster)
	}
	for _, n := range c.Nodes {
		n.Config.Join = join
	}
	return c
}

// NewCell returns a running cell named one.
func NewCell(t testing.TB, size int) *Cell { return PlanCell(t, "one", size).Found() }

// NewPair returns cells one and two, each the other's peer.
func NewPair(t testing.TB, size int) (one, two *Cell) {
	one, two = PlanCell(t, "one", size), PlanCell(t, "two", size)
	one.Knows(two)
	two.Knows(one)
	one.Found()
	two.Found()
	one.AwaitPeer("two", "up")
	two.AwaitPeer("one", "up")
	return one, two
}

// Knows gives the cell's nodes another cell as a peer, for their next start.
func (c *Cell) Knows(other *Cell) {
	p := cell.Peer{Name: other.Name}
	for _, n := range other.Nodes {
		p.Addresses = append(p.Addresses, n.Config.Seam)
	}
	for _, n := range c.Nodes {
		n.Config.Peers = append(n.Config.Peers, p)
	}
}

// Found starts the nodes of a planned cell, founds it and takes the owner's seat.
func (c *Cell) Found() *Cell {
	for _, n := range c.Nodes {
		n.Open()
	}
	_, _, err := cell.Init(c.T.Context(), c.Nodes[0].Config.Cluster, c.SecretFile)
	Check(c.T, err)
	c.TakeSeat()
	return c
}

// TakeSeat waits for the running nodes, and takes the seat that the first one wrote.
func (c *Cell) TakeSeat() {
	c.AwaitReady()
	c.Seat = strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(c.Nodes[0].Config.Dir, cell.SeatFile)))))
	c.Client = c.NewClient(c.Seat, c.Nodes...)
}

// AwaitReady returns once every running node is ready.
func (c *Cell) AwaitReady() {
	for _, n := range c.Nodes {
		if n.Node != nil {
			Eventually(c.T, n.Config.Node+" is ready", func() bool {
				Check(c.T, n.Node.Err())
				return n.Node.Ready() == nil
			})
		}
	}
}

// NewClient returns a client with a seat, at some of the nodes.
func (c *Cell) NewClient(seat string, nodes ...*Node) *client.Client {
	cfg := client.Config{Seat: seat, Patience: Patience}
	for _, n := range nodes {
		cfg.URLs = append(cfg.URLs, n.HTTP)
	}
	cl := Must(client.New(cfg))
	c.T.Cleanup(func() { _ = cl.Close() })
	return cl
}

// Stop closes every node.
func (c *Cell) Stop() {
	for _, n := range c.Nodes {
		n.Close()
	}
}

// Start opens every node again, and waits until they are ready.
func (c *Cell) Start() {
	for _, n := range c.Nodes {
		n.Open()
	}
	c.AwaitReady()
}

// Status returns the cell as its owner sees it.
func (c *Cell) Status() *cellwardv1.Cell {
	c.T.Helper()
	status, err := c.GetCell(c.T.Context(), &cellwardv1.GetCellRequest{})
	Check(c.T, err)
	return status
}

// Roles returns the leader and the other nodes.
func (c *Cell) Roles() (leader *Node, followers []*Node) {
	name := c.Status().Leader
	for _, n := range c.Nodes {
		if n.Config.Node == name {
			leader = n
		} else {
			followers = append(followers, n)
		}
	}
	return leader, followers
}

// Peer returns one of the cell's peers, or nil.
func (c *Cell) Peer(name string) *cellwardv1.Peer {
	for _, p := range c.Status().Peers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// AwaitPeer returns once a peer is in a state.
func (c *Cell) AwaitPeer(name, state string) {
	c.T.Helper()
	Eventually(c.T, c.Name+" has "+name+" "+state, func() bool { return c.Peer(name).GetState() == state })
}

// Cut closes the seam to a peer.
func (c *Cell) Cut(name string) {
	c.T.Helper()
	_, err := c.CutPeer(c.T.Context(), &cellwardv1.CutPeerRequest{Name: name})
	Check(c.T, err)
}

// Heal ends a cut.
func (c *Cell) Heal(name string) {
	c.T.Helper()
	_, err := c.HealPeer(c.T.Context(), &cellwardv1.HealPeerRequest{Name: name})
	Check(c.T, err)
}

// File returns an ask once it is durable.
func (c *Cell) File(text string) *cellwardv1.Ask {
	c.T.Helper()
	a, err := c.CreateAsk(c.T.Context(), &cellwardv1.CreateAskRequest{Text: text})
	Check(c.T, err)
	return a
}

// Ended returns an ask once it has ended.
func (c *Cell) Ended(a *cellwardv1.Ask) *cellwardv1.Ask {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	a, err := c.Follow(ctx, c.Get(a), nil)
	Check(c.T, err)
	return a
}

// AskAndWait files an ask, and returns it once it has ended.
func (c *Cell) AskAndWait(text string) *cellwardv1.Ask {
	c.T.Helper()
	return c.Ended(c.File(text))
}

// Get returns an ask as it is now.
func (c *Cell) Get(a *cellwardv1.Ask) *cellwardv1.Ask {
	c.T.Helper()
	a, err := c.GetAsk(c.T.Context(), &cellwardv1.GetAskRequest{Id: a.Id})
	Check(c.T, err)
	return a
}

// Asks returns those with a status, or all.
func (c *Cell) Asks(status string) (all []*cellwardv1.Ask) {
	c.T.Helper()
	for req := (&cellwardv1.ListAsksRequest{Status: status, PageSize: 1000}); ; {
		page, err := c.ListAsks(c.T.Context(), req)
		Check(c.T, err)
		all, req.PageToken = append(all, page.Asks...), page.NextPageToken
		if req.PageToken == "" {
			return all
		}
	}
}

// Facts returns those of a kind, or all.
func (c *Cell) Facts(kind string) (all []*cellwardv1.Fact) {
	c.T.Helper()
	for req := (&cellwardv1.ListFactsRequest{PageSize: 1000}); ; {
		page, err := c.ListFacts(c.T.Context(), req)
		Check(c.T, err)
		for _, f := range page.Facts {
			if kind == "" || f.Kind == kind {
				all = append(all, f)
			}
		}
		req.PageToken = page.NextPageToken
		if req.PageToken == "" {
			return all
		}
	}
}

// Journey returns an ask's steps, one a line.
func Journey(a *cellwardv1.Ask) string {
	var steps []string
	for _, step := range a.Journey {
		steps = append(steps, step.Words)
	}
	return strings.Join(steps, "\n")
}

// Agree gives the owner's Yes to a hold that a door has just returned.
func (c *Cell) Agree(h *cellwardv1.Hold, err error) {
	c.T.Helper()
	Check(c.T, err)
	h, err = c.ConfirmHold(c.T.Context(), &cellwardv1.ConfirmHoldRequest{Id: h.Id})
	Check(c.T, err)
	if h.Status != "confirmed" {
		c.T.Fatalf("after a Yes the hold is %s: %s", h.Status, h.Why)
	}
}
