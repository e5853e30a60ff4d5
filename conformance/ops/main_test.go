// Package ops tests what an operator relies on: stored data, the record, watches, remedies and a cell that fills up.
package ops

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
