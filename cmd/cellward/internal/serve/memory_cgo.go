//go:build cgo

package serve

// memoryLimit leaves out what Pebble takes from C's heap, which reaches 200 MiB when rows are large.
const memoryLimit = 176 << 20
