package local

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

// A deployment's ports lie in one block. Node j of cell i has its door 10i + j from
// the start, and its other ports at these distances from its door.
const (
	MaxCells = 9
	MaxNodes = 9

	clusterOffset = 100
	seamOffset    = 200
	metricsOffset = 300
	blockPorts    = 400

	// claimOffset is a port of no node. Holding it claims the block.
	claimOffset = 99

	// Free blocks are sought below the ports that outgoing connections are given,
	// so that a node's ports are still free when it restarts.
	firstBlock, blocks = 14000, 45
)

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// ClaimPorts finds a block of 400 ports that no other deployment is using, and for
// which usable says nil. Close the claim to give the block up.
func ClaimPorts(usable func(first int) error) (first int, claim io.Closer, err error) {
	for _, block := range rand.Perm(blocks) {
		first = firstBlock + block*blockPorts
		if claim, err = net.Listen("tcp", loopback(first+claimOffset)); err != nil {
			continue
		}
		if err = usable(first); err == nil {
			return first, claim, nil
		}
		_ = claim.Close()
	}
	return 0, nil, fmt.Errorf("find free ports: %w", err)
}

// checkPorts returns an error that names the first of the deployment's ports that is in use.
func (d *Deployment) checkPorts() error {
	for _, n := range d.Nodes() {
		if err := CheckPorts(n.HTTP, n.Cluster, n.Seam, n.Metrics); err != nil {
			return err
		}
		conn, err := net.ListenPacket("udp", n.Seam)
		if err != nil {
			return unusable(n.Seam, err)
		}
		_ = conn.Close()
	}
	return nil
}

// CheckPorts returns an error unless each TCP address is empty or can be listened on.
func CheckPorts(addresses ...string) error {
	for _, address := range addresses {
		if address == "" {
			continue
		}
		ln, err := net.Listen("tcp", address)
		if err != nil {
			return unusable(address, err)
		}
		_ = ln.Close()
	}
	return nil
}

func unusable(address string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; stop what has it, or choose another --port", address)
	}
	return fmt.Errorf("%w; choose another --port", err)
}
