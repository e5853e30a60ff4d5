// Package agents tests the work of whole cells: bodies and their tools, budgets, intentions, the Studio and worlds.
package agents

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
