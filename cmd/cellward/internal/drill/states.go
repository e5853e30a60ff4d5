package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"
)

// A stateHash is what a node serves at /debug/state.
type stateHash struct {
	Applied uint64 `json:"applied"`
	SHA256  string `json:"sha256"`
}

// stateHashes returns a hash of each node's whole state, by name, once all have applied
// as far. It leaves out a node that still runs an upgrade's older binary, which may have none to give.
func (s *setup) stateHashes(ctx context.Context, c *cell) (map[string]string, error) {
	var nodes []*node
	for _, n := range c.nodes {
		if n.Exe != s.plan.From {
			nodes = append(nodes, n)
		}
	}
	hashes := make([]stateHash, len(nodes))
	var failure error
	err := s.await(ctx, "the nodes to have applied as far as each other", func() bool {
		var reads errgroup.Group
		for i, n := range nodes {
			reads.Go(func() error { return n.readStateHash(ctx, &hashes[i]) })
		}
		failure = reads.Wait()
		return failure != nil || sameApplied(hashes)
	})
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, failure
	}
	byName := make(map[string]string)
	for i, n := range nodes {
		byName[n.Name] = hashes[i].SHA256
	}
	return byName, nil
}

func sameApplied(hashes []stateHash) bool {
	for _, hash := range hashes {
		if hash.Applied != hashes[0].Applied {
			return false
		}
	}
	return true
}

func (n *node) readStateHash(ctx context.Context, hash *stateHash) error {
	ctx, cancel := context.WithTimeout(ctx, hashTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+n.Metrics+"/debug/state", nil)
	if err != nil {
		return err
	}
	response, err := scraper.Transport.RoundTrip(request) // a large state outlasts the scraper's own timeout
	if err != nil {
		return fmt.Errorf("hash the state of node %s: %w", n, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("hash the state of node %s: %s", n, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(hash)
}

// checkStates wants every node of a cell to hold the same bytes.
func (v *Verdict) checkStates(h Contents) {
	distinct := make(map[string]bool)
	for _, hash := range h.States {
		distinct[hash] = true
	}
	if len(distinct) > 1 {
		v.breach("the nodes of cell %s have applied as far, and hold different states: %.12v", h.Cell, h.States)
	}
}
