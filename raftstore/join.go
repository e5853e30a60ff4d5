package raftstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A joinRequest announces a node to its cell. A node sends one again and again
// until the leader has it as a voter at its present address: when it is new, at
// each start, and after any long spell without a leader.
type joinRequest struct {
	Labels   map[string]string `json:"labels,omitempty"`
	CaughtUp bool              `json:"caught_up,omitempty"` // it has applied what an earlier response named
}

type joinResponse struct {
	Refusal Refusal `json:"refusal,omitempty"` // for good
	Later   string  `json:"later,omitempty"`   // why not now
	Leader  string  `json:"leader,omitempty"`  // where to ask instead
	Applied uint64  `json:"applied,omitempty"` // how far the node must come
	Voter   bool    `json:"voter,omitempty"`
}

// refuseCopy keeps a copied directory from starting beside its original.
func (s *Store) refuseCopy(id identity) error {
	if id.Addr == "" || id.Addr == s.cfg.Advertise {
		return nil
	}
	for _, addr := range append([]string{id.Addr}, s.cfg.Join...) {
		if addr == s.cfg.Advertise {
			continue
		}
		if other, err := s.port.probe(s.ctx, addr); err == nil && other.ID == id.ID {
			return refuseCopyOf(other)
		}
	}
	return nil
}

func refuseCopyOf(original nodeInfo) Refusal {
	return refusef("this directory is a copy of the one that node %s is using at %s; "+
		"start a new node on an empty directory, with --join", original.Name, original.Addr)
}

func (s *Store) loopAnnounce(ctx context.Context) {
	for ctx.Err() == nil {
		var refusal Refusal
		switch err := s.announce(ctx); {
		case err == nil:
			s.settled.Store(true)
			s.awaitLost(ctx)
			s.settled.Store(false)
		case errors.As(err, &refusal):
			s.fail(err)
		}
	}
}

// announce returns once this node is a voter and has caught up.
func (s *Store) announce(ctx context.Context) error {
	request := joinRequest{Labels: s.cfg.Labels}
	for began := time.Now(); ; {
		_, unchanged := s.Leader()
		wasMember := s.identity().member()
		response, err := s.askLeader(ctx, request)
		var refusal Refusal
		switch {
		case errors.As(err, &refusal), ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case err == nil && request.CaughtUp && response.Voter:
			return nil
		case err == nil && !request.CaughtUp:
			request.CaughtUp = wasMember && s.awaitApplied(ctx, response.Applied)
			continue
		case err != nil && time.Since(began) > lostAfter:
			s.quiet.warn("waiting for the cell", "cause", err)
		}
		select {
		case <-time.After(joinInterval):
		case <-unchanged.Done():
		case <-ctx.Done():
		}
	}
}

// askLeader puts the request to the leader, wherever that can be found. It
// returns a Refusal only for what no retry can mend.
func (s *Store) askLeader(ctx context.Context, request joinRequest) (joinResponse, error) {
	if leader, _ := s.Leader(); leader.Here {
		response := s.answerJoin(s.info(), request)
		return response, response.err()
	}
	cause := errors.New("no node of the cell answers, and none has founded it; to found a new cell, " +
		"run `cellward init` on one node's cluster address")
	if s.identity().member() {
		cause = errors.New("no leader: a majority of the cell's nodes must be up and reach each other")
	}
	var foreign error // a node that will never have us
	kin := false      // some other node may yet
	addrs := s.addresses()
	for i := 0; i < len(addrs); i++ {
		var response joinResponse
		self := s.info()
		other, err := s.port.call(ctx, addrs[i], channelJoin, request, &response)
		var refusal Refusal
		switch {
		case other.Run == s.run:
		case self.Cluster != "" && other.Cluster == self.Cluster && other.Epoch > self.Epoch:
			return response, err
		case errors.As(err, &refusal), errors.Is(err, ErrWrongKey):
			foreign, cause = err, errors.New(err.Error())
		case err != nil:
			cause = fmt.Errorf("%w (%w)", cause, err)
		case response.Leader != "":
			kin = true
			if !slices.Contains(addrs[:i+1], response.Leader) {
				addrs = slices.Insert(addrs, i+1, response.Leader)
			}
		case response.Later != "":
			kin = true
			if other.Cluster != "" {
				cause = response.err()
			}
		case response.Refusal != "":
			return response, response.Refusal
		case other.Cluster == "":
			kin = true // it founded the cell after it had said who it was; its next answer will name it
		default:
			return response, s.adopt(other)
		}
	}
	if foreign != nil && !kin && !s.identity().member() {
		return joinResponse{}, Refusal(foreign.Error())
	}
	return joinResponse{}, cause
}

func (r joinResponse) err() error {
	switch {
	case r.Refusal != "":
		return r.Refusal
	case r.Later != "" || r.Leader != "":
		return errors.New(r.Later)
	}
	return nil
}

// adopt makes a new node a member of the leader's cell.
func (s *Store) adopt(leader nodeInfo) error {
	s.joining.Lock()
	defer s.joining.Unlock()
	if s.identity().member() {
		return nil
	}
	s.cfg.Logger.Info("joining the cell", "leader", leader.Name)
	return s.becomeMember(leader.Cluster, leader.Epoch)
}

// addresses lists where other nodes may be, the leader first.
func (s *Store) addresses() []string {
	candidates := []string{s.leaderAddress()}
	candidates = append(candidates, s.cfg.Join...)
	for _, server := range s.servers() {
		_, addr := splitAddress(server.Address)
		candidates = append(candidates, addr)
	}
	var addrs []string
	for _, addr := range candidates {
		if addr != "" && addr != s.cfg.Advertise && !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

func (s *Store) leaderAddress() string {
	r := s.raft.Load()
	if r == nil {
		return ""
	}
	address, _ := r.LeaderWithID()
	_, addr := splitAddress(address)
	return addr
}

// awaitApplied reports whether the state reaches index soon.
func (s *Store) awaitApplied(ctx context.Context, index uint64) bool {
	ctx, cancel := context.WithTimeout(ctx, lostAfter)
	defer cancel()
	applied := s.Watch(headKey)
	defer applied.Close()
	for s.state.head().applied < index {
		if applied.Wait(ctx) != nil {
			return false
		}
	}
	return true
}

// awaitLost returns once the node has been without a leader for lostAfter.
func (s *Store) awaitLost(ctx context.Context) {
	for {
		var lost <-chan time.Time
		leader, unchanged := s.Leader()
		if leader.ID == "" {
			lost = time.After(lostAfter)
		}
		select {
		case <-unchanged.Done():
		case <-lost:
			return
		case <-ctx.Done():
			return
		}
	}
}
