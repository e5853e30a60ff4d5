// Package window keeps counts over the last 24 hours, in a row for each hour. An
// hour takes the place of the same hour of the day before, so nothing is ever swept.
package window

import (
	"iter"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/raftstore"
)

// Hours is the length of a window: the present hour and those before it.
const Hours = 24

// A Row is one hour's counts.
type Row interface {
	proto.Message
	GetHour() uint64 // since 1970
}

// A Window is a ring of rows.
type Window[R Row] struct {
	*raftstore.Table[R]
	empty func(hour uint64) R
}

// New declares a window, as a table of the given name.
func New[R Row](name string, empty func(hour uint64) R) *Window[R] {
	return &Window[R]{raftstore.NewTable(name, func(r R) raftstore.Key { return place(r.GetHour()) }), empty}
}

func place(hour uint64) raftstore.Key { return raftstore.Num(hour % Hours) }

func hourOf(t time.Time) uint64 { return uint64(t.Unix() / 3600) }

// Covers reports whether a time is still in the window.
func Covers(tx *raftstore.Tx, t time.Time) bool { return hourOf(t)+Hours > hourOf(tx.Now()) }

// At returns the row of a time that the window covers, to be changed and Put.
func (w *Window[R]) At(tx *raftstore.Tx, t time.Time) R {
	hour := hourOf(t)
	// Any fault but a missing row is kept by the transaction.
	if r, err := w.Get(tx, place(hour)); err == nil && r.GetHour() == hour {
		return r
	}
	return w.empty(hour)
}

// Rows yields the hours of the window that have counts. It reads them one by one,
// since a scan would step over every earlier value of the busy one.
func (w *Window[R]) Rows(tx *raftstore.Tx) iter.Seq[R] {
	return func(yield func(R) bool) {
		for i := range uint64(Hours) {
			if r, err := w.Get(tx, place(i)); err == nil && r.GetHour()+Hours > hourOf(tx.Now()) && !yield(r) {
				return
			}
		}
	}
}
