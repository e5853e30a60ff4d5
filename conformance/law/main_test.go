// Package law tests that no consequential act runs without the right people's Yes, by whichever door it came.
package law

import (
	"testing"

	"github.com/cellward/cellward/conformance/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
