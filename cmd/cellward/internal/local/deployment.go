// Package local runs cells on this machine, one `serve` process a node, with
// every cell a peer of every other.
package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const startTimeout = time.Minute

// A Plan says which cells to run.
type Plan struct {
	Dir   string
	Cells []string
	Nodes int
	// Port is the first door's. Zero finds free ports.
	Port    int
	Metrics bool
	// Manifest, if any, is given to every cell.
	Manifest *cell.Manifest
	// Exe is the cellward binary; by default, this one. Args are added to each `serve`.
	Exe  string
	Args []string
	// Route is how each node's HTTP requests get out.
	Route cell.Route
}

// A Deployment is the cells of one plan.
type Deployment struct {
	Cells []*Cell

	plan  Plan
	claim io.Closer // of the ports, if they were found
}

// A Cell is one cell of a deployment.
type Cell struct {
	Name  string
	Dir   string
	Nodes []*Node
	Seat  string // an owner's, once the deployment has started

	deployment *Deployment
}

// Lay plans a deployment and checks that its ports are free. It starts and writes
// nothing. The caller must Stop the deployment.
func Lay(plan Plan) (d *Deployment, err error) {
	if plan.Exe == "" {
		if plan.Exe, err = os.Executable(); err != nil {
			return nil, fmt.Errorf("find this program: %w", err)
		}
	}
	d = &Deployment{plan: plan}
	if plan.Port != 0 {
		return d, d.lay(plan.Port)
	}
	_, d.claim, err = ClaimPorts(d.lay)
	return d, err
}

func (d *Deployment) lay(first int) error {
	d.Cells = nil
	for i, name := range d.plan.Cells {
		c := &Cell{Name: name, Dir: filepath.Join(d.plan.Dir, name), deployment: d}
		for j := range d.plan.Nodes {
			port := first + 10*i + j
			n := &Node{
				Cell: c, Name: "n" + strconv.Itoa(j), HTTP: loopback(port), Cluster: loopback(port + clusterOffset),
				Seam: loopback(port + seamOffset),
			}
			n.Dir, n.Log = filepath.Join(c.Dir, n.Name), filepath.Join(c.Dir, n.Name+".log")
			n.Exe = d.plan.Exe
			n.AdvertiseCluster, n.AdvertiseSeam = n.Cluster, n.Seam
			if d.plan.Metrics {
				n.Metrics = loopback(port + metricsOffset)
			}
			c.Nodes = append(c.Nodes, n)
		}
		d.Cells = append(d.Cells, c)
	}
	return d.checkPorts()
}

// Nodes returns every node of every cell.
func (d *Deployment) Nodes() (nodes []*Node) {
	for _, c := range d.Cells {
		nodes = append(nodes, c.Nodes...)
	}
	return nodes
}

// Start founds or reopens the cells, and returns once every node is ready and
// every cell has a seat.
func (d *Deployment) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("it took more than a minute"))
	defer cancel()
	if m := d.plan.Manifest; m != nil {
		text, err := m.MarshalJSON()
		if err != nil {
			return err
		}
		if err := atomicfile.WritePrivate(d.manifestFile(), text); err != nil {
			return err
		}
	}
	cells, ctx := errgroup.WithContext(ctx)
	for _, c := range d.Cells {
		cells.Go(func() error { return c.start(ctx) })
	}
	return cells.Wait()
}

// manifestFile has the nodes' copy of the plan's manifest, under a name that no cell and no file of the user's has.
func (d *Deployment) manifestFile() string { return filepath.Join(d.plan.Dir, "up.manifest.json") }

// Stop ends every node, and waits.
func (d *Deployment) Stop() {
	var nodes sync.WaitGroup
	for _, n := range d.Nodes() {
		nodes.Go(n.Stop)
	}
	nodes.Wait()
	if d.claim != nil {
		_ = d.claim.Close()
	}
}

// AwaitPeers returns once every cell has all the others up.
func (d *Deployment) AwaitPeers(ctx context.Context) error {
	for _, c := range d.Cells {
		for {
			status, err := c.Status(ctx)
			if err != nil {
				return err
			}
			up := 0
			for _, p := range status.Peers {
				if p.State == "up" && slices.Contains(d.plan.Cells, p.Name) {
					up++
				}
			}
			if up == len(d.Cells)-1 {
				break
			}
			select {
			case <-time.After(readyRecheck):
			case <-ctx.Done():
				return fmt.Errorf("cell %s has not met all its peers: %w", c.Name, ctx.Err())
			}
		}
	}
	return nil
}

// SecretFile is where the cell's secret is kept.
func (c *Cell) SecretFile() string { return filepath.Join(c.Dir, cell.SecretFile) }

// SeatFile is where Login keeps the owner's seat.
func (c *Cell) SeatFile() string { return filepath.Join(c.Dir, cell.SeatFile) }

// URLs returns the cell's doors.
func (c *Cell) URLs() (urls []string) {
	for _, n := range c.Nodes {
		urls = append(urls, n.URL())
	}
	return urls
}

func (c *Cell) start(ctx context.Context) error {
	founded, err := c.founded()
	if err != nil {
		return err
	}
	if _, err := os.Stat(c.SecretFile()); errors.Is(err, fs.ErrNotExist) && !founded {
		if err := atomicfile.WritePrivate(c.SecretFile(), did.NewSecret().Text()); err != nil {
			return err
		}
	}
	for _, n := range c.Nodes {
		if err := n.Start(); err != nil {
			return err
		}
	}
	if first := c.Nodes[0]; !founded {
		if err := first.await(ctx, "/healthz"); err != nil {
			return err
		}
		if _, _, err := cell.Init(ctx, first.Cluster, c.SecretFile()); err != nil {
			return fmt.Errorf("found cell %s: %w", c.Name, err)
		}
	}
	nodes, waiting := errgroup.WithContext(ctx)
	for _, n := range c.Nodes {
		nodes.Go(func() error { return n.AwaitReady(waiting) })
	}
	if err := nodes.Wait(); err != nil {
		return err
	}
	c.Seat, err = c.Login(ctx)
	return err
}

func (c *Cell) founded() (bool, error) {
	for _, n := range c.Nodes {
		if name, _, err := cell.Inspect(n.Dir); err != nil || name != "" {
			return true, err
		}
	}
	return false, nil
}

// Login gets a new owner's seat, and keeps it in the cell's seat file.
func (c *Cell) Login(ctx context.Context) (string, error) {
	secret, err := cell.ReadSecret(c.SecretFile())
	if err != nil {
		return "", err
	}
	door, err := client.New(client.Config{URLs: c.URLs()})
	if err != nil {
		return "", err
	}
	defer door.Close()
	seat, err := door.Login(ctx, secret)
	if err != nil {
		return "", fmt.Errorf("take a seat in cell %s: %w", c.Name, err)
	}
	return seat.Token, atomicfile.WritePrivate(c.SeatFile(), []byte(seat.Token+"\n"))
}

// Client returns an owner's client that tries the cell's nodes in turn, starting at one.
func (c *Cell) Client(first int) (*client.Client, error) {
	urls := c.URLs()
	first %= len(urls)
	return client.New(client.Config{URLs: slices.Concat(urls[first:], urls[:first]), Seat: c.Seat})
}

// Run runs a cellward command as the cell's owner, and waits for it.
func (c *Cell) Run(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, c.deployment.plan.Exe, args...)
	cmd.Env = append(environment(), "CELLWARD_URL="+strings.Join(c.URLs(), ","), "CELLWARD_SEAT="+c.Seat)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cellward %s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return nil
}

// Status returns the cell as its doors describe it.
func (c *Cell) Status(ctx context.Context) (*cellwardv1.Cell, error) {
	door, err := c.Client(0)
	if err != nil {
		return nil, err
	}
	defer door.Close()
	return door.GetCell(ctx, &cellwardv1.GetCellRequest{})
}

// Leader returns the node that leads the cell.
func (c *Cell) Leader(ctx context.Context) (*Node, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	for _, n := range c.Nodes {
		if n.Name == status.Leader {
			return n, nil
		}
	}
	return nil, fmt.Errorf("cell %s is led by %q, which is none of ours", c.Name, status.Leader)
}

// variables are the settings that are not given as flags: a proxy's URL may have a password, and an older binary
// would refuse the rest.
func (p Plan) variables() []string {
	hidden := []string{p.Dir, os.Getenv("CELLWARD_SEAT_FILE")}
	return []string{
		"CELLWARD_PROXY=" + p.Route.Proxy, "CELLWARD_NO_PROXY=" + p.Route.NoProxy, "CELLWARD_OUTBOUND_CA=" + p.Route.CAFile,
		"CELLWARD_SANDBOX_HIDE=" + strings.Join(hidden, string(filepath.ListSeparator)),
	}
}
