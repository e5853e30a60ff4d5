package p2p

import (
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
)

// A connSet is the host's connections, and whose each is. It bounds those of strangers: when there
// are too many the oldest is dropped, so idle strangers cannot keep a peer out.
type connSet struct {
	idle  time.Duration
	named func(cell string)

	mu        sync.Mutex
	all       map[network.Conn]*Conn
	strangers []*Conn // oldest first
}

func newConnSet(cfg Config) *connSet {
	return &connSet{idle: cfg.Idle, named: cfg.Named, all: map[network.Conn]*Conn{}}
}

// track returns the Conn of one of the swarm's, which is new the first time.
func (s *connSet) track(nc network.Conn) *Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.all[nc]; c != nil {
		return c
	}
	c := newConn(s, nc)
	if nc.IsClosed() {
		c.settle()
		return c
	}
	c.idle = time.AfterFunc(s.idle, c.Close)
	s.all[nc] = c
	if c.dialled {
		return c
	}
	s.strangers = append(s.strangers, c)
	if len(s.strangers) > MaxStrangers {
		s.strangers[0].idle.Reset(0)
		s.strangers = slices.Delete(s.strangers, 0, 1)
	}
	for _, other := range s.all { // a hole that was punched leads to a node that is known already
		if other.RemoteID == c.RemoteID && other.Transport == Circuit && other.cell != "" {
			s.name(c, other.cell)
		}
	}
	return c
}

func (s *connSet) keep(c *Conn, cell string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all[c.conn] != c {
		return
	}
	c.idle.Reset(s.idle)
	if !c.kept {
		c.kept = true
		c.settle()
		s.dropStranger(c)
	}
	s.name(c, cell)
}

func (s *connSet) name(c *Conn, cell string) {
	if c.cell != "" || cell == "" {
		return
	}
	c.cell = cell
	if !c.dialled && s.named != nil {
		s.named(cell)
	}
}

func (s *connSet) forget(nc network.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.all[nc]; c != nil {
		c.idle.Stop()
		c.settle()
		s.dropStranger(c)
		delete(s.all, nc)
	}
}

func (s *connSet) dropStranger(c *Conn) {
	s.strangers = slices.DeleteFunc(s.strangers, func(other *Conn) bool { return other == c })
}

func (s *connSet) of(cell string) (found []*Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.all {
		if c.cell == cell && !c.dialled {
			found = append(found, c)
		}
	}
	return found
}
