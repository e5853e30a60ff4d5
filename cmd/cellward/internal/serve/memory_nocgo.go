//go:build !cgo

package serve

// memoryLimit includes Pebble's cache, which is in Go's heap.
const memoryLimit = 224 << 20
