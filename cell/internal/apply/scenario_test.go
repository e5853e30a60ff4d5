package apply_test

import (
	"testing"

	"github.com/cellward/cellward/conformance/scenario"
)

func TestScenarios(t *testing.T) { scenario.Run(t, "testdata/scenarios") }
