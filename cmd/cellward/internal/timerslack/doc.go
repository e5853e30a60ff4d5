// Package timerslack lets Linux end any sleep of this process up to 0.5 ms late, in place of 0.05 ms.
// Importing it is enough. Processes that this one starts inherit it.
//
// While any goroutine runs or syncs a file, Go's monitor thread sleeps 20 µs at a time. In a virtual
// machine each of those timers is dear: together they took a fifth of a lightly loaded follower's
// processor time. The monitor starts before any Go code does, so every thread must be set.
package timerslack
