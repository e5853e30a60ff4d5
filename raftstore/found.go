package raftstore

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Found makes this node the first member of a new cell. It is refused if this
// node, or any that answers on its join list, belongs to one already.
func (s *Store) Found(ctx context.Context) error {
	_, err := s.found(ctx, true)
	return err
}

// errTooFew means that the nodes that did not answer could be the majority of an earlier cell.
var errTooFew = errors.New("too few nodes answer")

// foundPatience is how long a node that is told to found waits for others that were started
// with it. It outlasts the 5 s for which Go remembers that a name did not resolve.
const foundPatience = 7 * time.Second

// found also returns the addresses on the join list that did not answer. Unless it is
// to found alone, those must be outnumbered by the nodes that have no cell.
func (s *Store) found(ctx context.Context, alone bool) (silent []string, err error) {
	s.joining.Lock()
	defer s.joining.Unlock()
	if s.identity().member() {
		return nil, refusef("node %s already belongs to cell %s; there is nothing to found", s.cfg.Node, s.cfg.Cell)
	}
	// Said before looking, so that of two nodes told at once, at least one sees the other.
	s.founding.Store(true)
	defer s.founding.Store(false)
	vacant := 1 // this node
	for _, addr := range s.cfg.Join {
		switch other, err := s.port.probe(ctx, addr); {
		case errors.Is(err, ErrWrongKey):
			return nil, Refusal(err.Error())
		case err != nil:
			silent = append(silent, addr)
		case other.Run == s.run:
		case other.Cluster != "":
			return nil,
				refusef("the node at %s already belongs to cell %s; this node will join it and needs no init", addr, other.Cell)
		case other.Founding:
			return nil, refusef("the node at %s is founding the cell at this moment; init one node only", addr)
		default:
			vacant++
		}
	}
	if !alone && len(silent) >= vacant {
		return silent, errTooFew
	}
	if err := s.bootstrap(s.info()); err != nil {
		return nil, fmt.Errorf("found the cell: %w", err)
	}
	s.cfg.Logger.Info("founded the cell")
	return silent, s.becomeMember(newID(), 1)
}

// becomeMember records which cell this directory belongs to, and lets Raft start.
func (s *Store) becomeMember(cluster string, epoch uint64) error {
	old := s.identity()
	id := identity{
		Format: formatVersion, ID: old.ID, Cell: s.cfg.Cell, Name: s.cfg.Node,
		Cluster: cluster, Epoch: epoch, Key: publicText(s.credentials.key()), Addr: s.cfg.Advertise,
		Keys: old.Keys, Scrubbed: old.Scrubbed,
	}
	if !reflect.DeepEqual(id, old) {
		if err := s.keepIdentity(id); err != nil {
			return err
		}
	}
	close(s.joined)
	return nil
}

type foundRequest struct {
	Alone bool `json:"alone,omitempty"`
}

type foundResponse struct {
	Refusal Refusal  `json:"refusal,omitempty"`
	Silent  []string `json:"silent,omitempty"`
}

func (s *Store) answerFound(_ nodeInfo, req foundRequest) foundResponse {
	deadline := time.Now().Add(foundPatience)
	silent, err := s.found(s.ctx, req.Alone)
	for errors.Is(err, errTooFew) && time.Now().Before(deadline) {
		time.Sleep(joinInterval)
		silent, err = s.found(s.ctx, req.Alone)
	}
	if errors.Is(err, errTooFew) {
		err = refusef("no node answers at %s, and those could hold an earlier cell %s; start them and run init again, "+
			"or add --alone if they have never run", strings.Join(silent, ", "), s.cfg.Cell)
	}
	if err != nil {
		return foundResponse{Refusal: Refusal(err.Error())}
	}
	return foundResponse{Silent: silent}
}

// FoundAt has the waiting node whose cluster port is at addr found its cell. It
// returns the cell's name, and the addresses on that node's join list that did
// not answer, and so could not say whether they belong to a cell already. Unless
// alone is set, it is refused if those are half of the nodes or more.
func FoundAt(
	ctx context.Context, addr string, key ed25519.PrivateKey, alone bool,
) (cell string, silent []string, err error) {
	config, err := clusterTLS(key, "init")
	if err != nil {
		return "", nil, err
	}
	var response foundResponse
	node, err := newPort(nil, config, dialTCP, func() nodeInfo { return nodeInfo{} }).call(ctx,
		addr, channelFound, foundRequest{alone}, &response)
	if err == nil && response.Refusal != "" {
		err = response.Refusal
	}
	return node.Cell, response.Silent, err
}
