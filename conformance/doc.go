// Package conformance tests the rules that the source tree keeps. The packages beneath it test whole
// cells, one package for each promise: doors, law, agents, seam and ops. They share package harness.
package conformance
