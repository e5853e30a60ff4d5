//go:build race

package harness

// The race detector makes a node several times slower, so it leaves less of a core to share.
const testsPerCore = 2
