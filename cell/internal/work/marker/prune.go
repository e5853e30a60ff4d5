package marker

import (
	"sync"

	"github.com/cellward/cellward/cell/internal/kernel/prune"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/work/intent"
	"github.com/cellward/cellward/raftstore"
)

// series has the markers with words of their own. Those of asks and holds have no time, and go with them.
var series = prune.Of("markers", record.Markers, func(tx *raftstore.Tx) func(*record.Marker) prune.Row {
	awaited := sync.OnceValue(func() map[string]bool { return intent.Awaited(tx) })
	return func(m *record.Marker) prune.Row {
		row := prune.Row{
			Key: m.Key(), Scope: m.Scope, Began: m.At,
			EraseWords: func() { m.EraseWords(tx) },
			Delete:     func() { record.DeleteMarker(tx, m.ID()) },
		}
		if m.At == 0 || m.Seq == 1 {
			return row
		}
		row.Settled = func() int64 {
			if awaited()[m.ID()] {
				return 0
			}
			return m.At
		}
		return row
	}
})
