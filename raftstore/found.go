package raftstore

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
)

// Found makes this node the first member of a new cell. It is refused if this
// node, or any that answers on its join list, belongs to one already.
func (s *Store) Found(ctx context.Context) error {
	_, err := s.found(ctx)
	return err
}

// found also returns the addresses on the join list that did not answer.
func (s *Store) found(ctx context.Context) (silent []string, err error) {
	s.joining.Lock()
	defer s.joining.Unlock()
	if s.identity().member() {
		return nil, refusef("node %s already belongs to cell %s; there is nothing to found", s.cfg.Node, s.cfg.Cell)
	}
	// Said before looking, so that of two nodes told at once, at least one sees the other.
	s.founding.Store(true)
	defer s.founding.Store(false)
	for _, addr := range s.cfg.Join {
		switch other, err := s.port.probe(ctx, addr); {
		case errors.Is(err, ErrWrongKey):
			return nil, Refusal(err.Error())
		case err != nil:
			silent = append(silent, addr)
		case other.Run == s.run:
		case other.Cluster != "":
			return nil, refusef("the node at %s already belongs to cell %s; this node will join it and needs no init", addr, other.Cell)
		case other.Founding:
			return nil, refusef("the node at %s is founding the cell at this moment; init one node only", addr)
		}
	}
	if err := s.bootstrap(s.card()); err != nil {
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
		Cluster: cluster, Epoch: epoch, Key: publicText(s.cfg.Key), Addr: s.cfg.Advertise,
	}
	if id != old {
		if err := id.write(s.cfg.Dir); err != nil {
			s.failDisk(err)
			return err
		}
	}
	s.id.Store(&id)
	close(s.joined)
	return nil
}

type foundResponse struct {
	Refusal Refusal  `json:"refusal,omitempty"`
	Silent  []string `json:"silent,omitempty"`
}

func (s *Store) answerFound(card, struct{}) foundResponse {
	silent, err := s.found(s.ctx)
	if err != nil {
		return foundResponse{Refusal: Refusal(err.Error())}
	}
	return foundResponse{Silent: silent}
}

// FoundAt has the waiting node whose cluster port is at addr found its cell. It
// returns the cell's name, and the addresses on that node's join list that did
// not answer, and so could not say whether they belong to a cell already.
func FoundAt(ctx context.Context, addr string, key ed25519.PrivateKey) (cell string, silent []string, err error) {
	config, err := clusterTLS(key, "init")
	if err != nil {
		return "", nil, err
	}
	var response foundResponse
	node, err := newPort(nil, config, dialTCP, func() card { return card{} }).call(ctx, addr, channelFound, struct{}{}, &response)
	if err == nil && response.Refusal != "" {
		err = response.Refusal
	}
	return node.Cell, response.Silent, err
}
