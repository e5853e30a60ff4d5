// Package seam tests that what is asked of another cell is taken up there once, and that its answer lands once.
package seam

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
