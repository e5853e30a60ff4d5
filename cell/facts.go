package cell

import (
	"slices"

	"github.com/cellward/cellward/cell/internal/kernel/record"
)

// FactKinds returns every kind of fact that a cell writes, with what each says.
func FactKinds() []record.FactKind { return slices.Clone(record.FactKinds) }
