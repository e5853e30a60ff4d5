// Package conformance holds the tests of whole cells, through their doors and
// their seam, and of the rules that the source tree keeps. It has no code of its own.
package conformance
