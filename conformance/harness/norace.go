//go:build !race

package harness

const testsPerCore = 4
