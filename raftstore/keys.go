package raftstore

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"slices"
)

// Keys are the public keys, in hex, that a node of the cell may have. There are several while it changes its key.
type Keys struct {
	// Generation rises with each change. A node that restarts may find its state behind its directory.
	Generation uint64   `json:"generation"`
	Accepted   []string `json:"accepted"`
}

// SetKeys gives this node a key, and has it accept the others' of a generation, unless it knows of a later one.
// It ends every connection with a key that it no longer accepts.
func (s *Store) SetKeys(own ed25519.PrivateKey, keys Keys) error {
	s.joining.Lock()
	defer s.joining.Unlock()
	was := s.identity()
	id := was
	id.Key = publicText(own)
	if keys.Generation > id.Keys.Generation {
		id.Keys = keys
	}
	if id.Key == was.Key && id.Keys.Generation == was.Keys.Generation {
		return nil
	}
	if err := s.keepIdentity(id); err != nil {
		return err
	}
	if err := s.credentials.set(own, id.Keys.Accepted); err != nil {
		return err
	}
	s.port.conns.closeIf(func(key string) bool { return key != "" && !s.credentials.accepts(key) })
	return nil
}

// KeyGeneration returns that of the keys which this node has on its disk.
func (s *Store) KeyGeneration() uint64 { return s.identity().Keys.Generation }

// keepIdentity writes the node's identity. s.joining must be held.
func (s *Store) keepIdentity(id identity) error {
	if s.memory == nil {
		if err := id.write(s.cfg.Dir); err != nil {
			s.failDisk(fmt.Errorf("write %s: %w", identityFile, err))
			return err
		}
	}
	s.id.Store(&id)
	return nil
}

// admits reports whether a node with this key may use the directory.
func (id identity) admits(key ed25519.PrivateKey) bool {
	return id.Key == publicText(key) || slices.Contains(id.Keys.Accepted, publicText(key))
}

func publicText(key ed25519.PrivateKey) string {
	return hex.EncodeToString(key.Public().(ed25519.PublicKey))
}
