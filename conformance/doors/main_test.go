// Package doors tests the HTTP and gRPC doors of whole cells: who may call each, what it answers, and
// what one caller can make a node spend.
package doors

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
