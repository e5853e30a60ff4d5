// Package stack spares a new goroutine the cost of growing its stack in the middle of its work.
package stack

// Grow gives the calling goroutine a stack that a transaction fits in. Go doubles a stack by
// walking every frame on it, so one step now costs far less than several at depth.
//
//go:noinline
func Grow() {
	var frame [16 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
