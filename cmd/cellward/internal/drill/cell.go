package drill

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// good is a network with no fault.
var good relay.Fault

// A cell is a local cell, with the means to break it and to watch it.
type cell struct {
	*local.Cell
	nodes    []*node
	follower *follower
	masters  [2]*master   // the owner and another, if the drill needs them
	governed []*pb.Hold   // what they agreed to
	turn     atomic.Int32 // spreads calls over the doors
}

// A node is a process, a client of its door alone, and the relays in front of it.
type node struct {
	*local.Node
	*client.Client
	cluster *relay.TCP
	seam    *relay.UDP
}

// newDoor returns a client that tries one door once. The drill does its own
// retrying, since it must know which node said what.
func newDoor(url, seat string) (*client.Client, error) {
	return client.New(client.Config{URLs: []string{url}, Seat: seat, Patience: time.Nanosecond})
}

// others returns the cell's nodes but one.
func (c *cell) others(but *node) []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n == but })
}

// setSeam sets the fault of the links that other cells dial to this one.
func (c *cell) setSeam(in, out relay.Fault) {
	for _, n := range c.nodes {
		n.seam.Set(in, out)
	}
}

// setCluster sets the fault between every two nodes.
func (c *cell) setCluster(f relay.Fault) {
	for _, n := range c.nodes {
		c.setLinks(n, f, f)
	}
}

// setLinks sets the fault of what a node hears from the rest of its cell, and of
// what it says to them, whichever of them dialled.
func (c *cell) setLinks(n *node, hears, says relay.Fault) {
	for _, other := range c.others(n) {
		n.cluster.Set(other.Name, hears, says)
		other.cluster.Set(n.Name, says, hears)
	}
}

// describe returns the cell as the first of some nodes to answer describes it, or nil.
func describe(ctx context.Context, nodes []*node) *pb.Cell {
	for _, n := range nodes {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		described, err := n.GetCell(attempt, &pb.GetCellRequest{})
		cancel()
		if err == nil {
			return described
		}
	}
	return nil
}

// awaitLeader waits until one of some nodes leads their cell.
func (s *setup) awaitLeader(ctx context.Context, among []*node) (leader *node, err error) {
	err = s.await(ctx, "a leader in cell "+among[0].Cell.Name, func() bool {
		name := describe(ctx, among).GetLeader()
		if i := slices.IndexFunc(among, func(n *node) bool { return n.Name == name }); i >= 0 {
			leader = among[i]
		}
		return leader != nil
	})
	return leader, err
}

var scraper = &http.Client{Timeout: callTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

// metric returns the sum of a node's series of one name, or 0 if it does not answer.
func (n *node) metric(name string) (sum float64) {
	response, err := scraper.Get("http://" + n.Metrics + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		series, value, _ := strings.Cut(lines.Text(), " ")
		series, _, _ = strings.Cut(series, "{")
		if series == "cellward_"+name {
			v, _ := strconv.ParseFloat(value, 64)
			sum += v
		}
	}
	return sum
}

// logged returns how often a node has logged a message.
func (n *node) logged(message string) int {
	log, _ := os.ReadFile(n.Log) // it was made before the node started
	return bytes.Count(log, []byte("msg="+strconv.Quote(message)))
}

// logged returns how often the cell's nodes have logged a message.
func (c *cell) logged(message string) (count int) {
	for _, n := range c.nodes {
		count += n.logged(message)
	}
	return count
}
