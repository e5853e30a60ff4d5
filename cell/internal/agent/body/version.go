package body

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"

	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

var versions = raftstore.NewTable("body.version", func(v *Version) raftstore.Key {
	return raftstore.Text(v.Body).Num(uint64(v.N))
})

// Spec returns the version's template, which has no scope.
func (v *Version) Spec() (spec manifest.Member) {
	_ = json.Unmarshal(v.Template, &spec) // Cut wrote it
	return spec
}

// FindVersion returns nil if the body has no such version.
func FindVersion(tx *raftstore.Tx, name string, n uint32) *Version {
	v, _ := versions.Get(tx, raftstore.Text(name).Num(uint64(n))) // any fault but a missing row is kept by the transaction
	return v
}

// Versions yields some of a body's versions.
func Versions(tx *raftstore.Tx, r raftstore.Range) iter.Seq[*Version] { return versions.Scan(tx, r) }

// NextVersion returns the version that Cut would give a template: the body's
// latest if that is the same, and otherwise a new one. It writes nothing.
func NextVersion(tx *raftstore.Tx, spec manifest.Member) *Version {
	spec.Scope = "" // where a life stands is no part of what it is
	next := &Version{Body: spec.Name, N: 1, At: tx.Now().UnixNano()}
	next.Template, _ = json.Marshal(spec) // it has only text, lists and finite numbers
	for latest := range versions.Scan(tx, raftstore.Range{Prefix: raftstore.Text(spec.Name), Reverse: true}) {
		if bytes.Equal(latest.Template, next.Template) {
			return latest
		}
		next.N = latest.N + 1
		break
	}
	return next
}

// Cut keeps a template as a version of its body, and places nothing.
func Cut(tx *raftstore.Tx, cause record.Cause, spec manifest.Member) *Version {
	v := NextVersion(tx, spec)
	v.By = cmp.Or(v.By, cause.Chain[min(1, len(cause.Chain)-1)])
	versions.Put(tx, v)
	return v
}
