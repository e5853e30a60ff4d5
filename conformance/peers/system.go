package main

import (
	"context"
	"fmt"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

// nodes is the size of a system that replicates.
const nodes = 3

// roomyHeap is for the other servers that are written in Go. Cellward lets its
// heap grow, so they too may spend memory to save time.
const roomyHeap = "GOGC=400"

// A system is something to measure.
type system struct {
	name    string
	version []string // the command that prints it
	start   func(context.Context, *site) (*running, error)
	syncs   bool // it keeps a log, and so has a second turn on a slower disk
}

const releasedProgram = "cellward-released"

var systems = []system{
	{"cellward", []string{"cellward", "version"}, startCellward, true},
	{"release", []string{releasedProgram, "version"}, startRelease, true},
	{"etcd", []string{"etcd", "--version"}, startEtcd, true},
	{"restate", []string{"restate-server", "--version"}, startRestate, true},
	{"temporal", []string{"temporal", "--version"}, startTemporal, true},
	{"contextforge", []string{"mcpgateway", "--version"}, startContextForge, false},
	{"litellm", []string{"litellm", "--version"}, startLiteLLM, false},
}

// running is a system that has started and answered.
type running struct {
	loads []namedLoad
	// costs, if set, measures more than rates.
	costs func(context.Context, *report.Results) error
	// failover is nil for a system of one node.
	failover *failover
}

type namedLoad struct {
	name string
	do   load.Operation
	// A variant shows how much a choice of method matters, and so is measured
	// only with the number of clients that the targets name.
	variant bool
}

// A failover is how to kill a leader and reach those that survive it.
type failover struct {
	name   string // of the load whose operation is timed
	leader func(context.Context) (int, error)
	do     nodeOperation
}

// A nodeOperation is an operation on a given node. Nodes are numbered as the site started them.
type nodeOperation func(ctx context.Context, node int, payload string) error

// at sends the clients to the given nodes, evenly.
func (do nodeOperation) at(nodes ...int) load.Operation {
	return func(ctx context.Context, client int, payload string) error {
		return do(ctx, nodes[client%len(nodes)], payload)
	}
}

// awaitEach returns once every node has done an operation.
func (do nodeOperation) awaitEach(ctx context.Context, s *site) error {
	for node := range nodes {
		if err := s.await(ctx, func(ctx context.Context) error { return do(ctx, node, load.Payload()) }); err != nil {
			return fmt.Errorf("node %d: %w", node, err)
		}
	}
	return nil
}

func checkEcho(sent, got string) error {
	if got != sent {
		return fmt.Errorf("the reply is %.40q, which is not what was sent", got)
	}
	return nil
}
