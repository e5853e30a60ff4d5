// Package raftstore is a replicated, transactional key-value store.
//
// The leader runs each transaction and the Raft log carries only its writes.
// Transactions run one at a time against committed state plus the writes still
// in flight, and those that arrive together share one log entry. Followers
// apply bytes and run no caller's code, so a transaction may read the clock,
// draw random numbers and sign, and replicas cannot diverge across an upgrade.
//
// [Store.Update] and [Store.View] are linearizable and work on the leader
// alone. [Store.Peek] reads what this node has applied, on any node. Data is
// reached through [Table], [Index], [Counter] and [Queue].
//
// For tests, a [Memory] opens the same Store with no disk, port or Raft.
package raftstore
