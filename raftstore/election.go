package raftstore

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

// Raft's followers look at their clocks only once in one to two timeouts, and
// refuse every candidate until they have. So it takes about two timeouts to
// replace a leader, where one is enough. Nothing here bears on who can win.

// loopElectionTimer has a follower stand for election as soon as its leader's time is up.
func loopElectionTimer(ctx context.Context, r *raft.Raft, self raft.ServerID, timeout time.Duration) {
	for {
		_, leader := r.LeaderWithID()
		turn := turnToStand(r.GetConfiguration().Configuration().Servers, self, leader)
		wait := time.Until(r.LastContact().Add(timeout + time.Duration(turn)*timeout/turnsPerTimeout))
		if wait <= 0 {
			wait = timeout / 2
			if leader != "" && leader != self {
				checkTimeoutNow(r)
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// turnToStand counts the voters that stand before self when leader is lost. Two
// that stood at once would split the vote.
func turnToStand(servers []raft.Server, self, leader raft.ServerID) int {
	return len(slices.DeleteFunc(slices.Clone(servers), func(s raft.Server) bool {
		return s.Suffrage != raft.Voter || s.ID == leader || s.ID >= self
	}))
}

// electLoneVoter spares a cell of one the wait for a leader that cannot exist.
func electLoneVoter(r *raft.Raft, self raft.ServerID) {
	if servers := r.GetConfiguration().Configuration().Servers; len(servers) == 1 && servers[0].ID == self {
		checkTimeoutNow(r)
	}
}

// checkTimeoutNow makes a follower check at once whether its leader's time is up,
// which it does whenever its timeout is shortened.
func checkTimeoutNow(r *raft.Raft) {
	usual := r.ReloadableConfig()
	longer := usual
	longer.HeartbeatTimeout++
	longer.ElectionTimeout++
	_ = r.ReloadConfig(longer)
	_ = r.ReloadConfig(usual)
}

// RequestPreVote asks a second time if it is refused. The voter's turn may not
// have come, and if its log is behind it will not win when it does.
func (t *transport) RequestPreVote(
	id raft.ServerID, to raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse,
) error {
	ask := func() error { return t.NetworkTransport.RequestPreVote(id, to, req, resp) }
	if err := redialling(ask); err != nil || resp.Granted || resp.Term > req.Term {
		return err
	}
	select {
	case <-time.After(t.askAgain):
		return redialling(ask)
	case <-t.ctx.Done():
		return nil
	}
}
