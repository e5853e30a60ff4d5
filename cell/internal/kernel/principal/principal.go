// Package principal says on whose authority work is done. One value travels with the
// work, through bodies, plans, markers and the seam, and every decision about who
// may do what reads that value.
package principal

import (
	"slices"

	"github.com/cellward/cellward/did/token"
)

// The kinds of principal.
const (
	Person    = Kind_KIND_PERSON
	Token     = Kind_KIND_TOKEN
	Body      = Kind_KIND_BODY
	Peer      = Kind_KIND_PEER
	Intention = Kind_KIND_INTENTION
	Kernel    = Kind_KIND_KERNEL
)

// KernelName is the name in which the kernel acts. No person's name has a space.
const KernelName = "the kernel"

// A Principal is who is behind some work. Its methods return changed copies.
type Principal struct {
	Kind Kind
	Name string
	// Through names what stands between Name and the cell, in order. It is for
	// people and the record to read, and decides nothing.
	Through []string

	// Level confines the work: it reaches nothing outside.
	Level token.Scope
	// Governs is true only at a door. Nothing that follows from an ask governs.
	Governs bool
	// Initiators are the people of this cell whose words or markers led here, by name.
	Initiators []string

	// Peer is set if a peer asked for the work, or for what led to it: that peer's
	// DID, a slash, and the path of where it was asked there.
	Peer string
	// Trails are those of the other cells that the work has passed through.
	Trails []*Trail
	// Trial names the trial that the work is part of, in which it may change nothing.
	Trial string
	// Trace is the traceparent of the span that led to the work, if any did. It decides nothing.
	Trace string

	Root Root
}

// A Root is the origin of some work, against whose allowance its asks are counted.
type Root struct {
	// Marker is the origin's. It is empty in a principal whose next ask will be an origin.
	Marker string
	// Grant is how many asks a peer has allowed, if the origin is that peer's ask.
	Grant *uint32
}

// OfKernel returns the kernel, acting by itself at a level.
func OfKernel(level token.Scope) Principal {
	return Principal{Kind: Kernel, Name: KernelName, Level: level}
}

// InPerson reports whether a person's own words began the work.
func (p Principal) InPerson() bool { return p.Kind == Person }

// Direct reports whether a person says this themselves, with no body or plan between.
func (p Principal) Direct() bool { return p.InPerson() && len(p.Through) == 0 }

// Via returns the principal of what is done for p by way of something else.
func (p Principal) Via(link string) Principal {
	p.Through = slices.Concat(p.Through, []string{link})
	p.Governs = false
	return p
}

// As returns the principal of work that follows from p's, but that something of
// another kind has chosen to do.
func (p Principal) As(kind Kind) Principal {
	p.Kind = kind
	return p
}

// Afresh returns p with no root, so that its next ask has an allowance and a trace of its own.
func (p Principal) Afresh() Principal {
	p.Root = Root{}
	p.Trace = ""
	return p
}

// InTrial returns the principal of work that is part of a trial. All that follows inherits it.
func (p Principal) InTrial(trial string) Principal {
	p = p.Via("trial " + trial)
	p.Trial = trial
	return p
}

// WokenBy returns the principal of what p does because another set a marker. The work
// is as much the setter's as p's: it has the initiators of both, the setter's root,
// and the narrower of their levels.
func (p Principal) WokenBy(setter Principal) Principal {
	p.Initiators = Union(p.Initiators, setter.Initiators)
	p.Peer = setter.Peer
	p.Trails = setter.Trails
	p.Root = setter.Root
	// What the kernel notices by itself is news for every level above, and nobody's request.
	noticed := setter.Kind == Kernel && len(setter.Initiators) == 0
	if p.Level.Contains(setter.Level) && !noticed {
		p.Level = setter.Level
	}
	return p
}

// Union returns the people who are in either list, by name.
func Union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// Lineage returns what is stored of p beside its name, level and peer.
func (p Principal) Lineage() *Lineage {
	return &Lineage{
		Kind: p.Kind, Initiators: p.Initiators, Trial: p.Trial,
		Root: p.Root.Marker, Grant: p.Root.Grant, Trails: p.Trails,
	}
}

// Principal returns as much of a principal as was stored in a row that has this marker.
func (l *Lineage) Principal(marker string) Principal {
	root := Root{Marker: l.Root, Grant: l.Grant}
	if root.Marker == "" {
		root.Marker = marker
	}
	return Principal{Kind: l.Kind, Initiators: l.Initiators, Trial: l.Trial, Trails: l.Trails, Root: root}
}
