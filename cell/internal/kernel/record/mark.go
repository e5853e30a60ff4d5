package record

import (
	"maps"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Some of the kinds of marker that every cell has.
const (
	Act         = "act"
	WatchRed    = "watch-red"
	Observation = "observation"
	Improvement = "improvement"
	thought     = "thought"
	upkeep      = "upkeep"
)

// Experiment is the kind of marker that trials and verdicts lie beneath.
const Experiment = "experiment"

const (
	maxKinds       = 1000
	kindAboutBytes = 512
	markBytes      = 16 << 10
)

var builtInKinds = map[string]struct {
	about    string
	markable bool
}{
	"intention": {"a standing purpose, and the origin of the work that it files", false},
	"objective": {"a bounded outcome", false},
	thought:     {"one answer", false},
	Act:         {"something that changed the cell or the world", false},
	Experiment:  {"a version of an agent on trial", false},
	upkeep:      {"what the cell does and notices by itself", false},
	Observation: {"what the world showed", true},
	Improvement: {"what should change in the crew", true},
	WatchRed:    {"something that is watched has gone wrong", true},
}

var kinds = raftstore.NewTable("marker-kind", func(k *Kind) raftstore.Key { return raftstore.Text(k.Name) })

// Wakes has each marker that is set, from the transaction that sets it until it
// has been passed to those interested.
var Wakes = raftstore.NewQueue[*Wake]("wake")

// Kinds returns the vocabulary, by name.
func Kinds(tx *raftstore.Tx) (all []*cellwardv1.MarkerKind) {
	for name := range maps.Keys(builtInKinds) {
		all = append(all, &cellwardv1.MarkerKind{
			Name: name, About: builtInKinds[name].about, Markable: builtInKinds[name].markable,
		})
	}
	for k := range kinds.Scan(tx, raftstore.Range{}) {
		all = append(all, &cellwardv1.MarkerKind{Name: k.Name, About: k.About, Markable: true})
	}
	slices.SortFunc(all, func(a, b *cellwardv1.MarkerKind) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Markable lists the kinds that people and bodies can set, and intentions wake on.
func Markable(tx *raftstore.Tx) (names []string) {
	for _, k := range Kinds(tx) {
		if k.Markable {
			names = append(names, k.Name)
		}
	}
	return names
}

// CheckMarkable returns a 400 unless a kind is one of Markable.
func CheckMarkable(tx *raftstore.Tx, kind string) error {
	if builtInKinds[kind].markable || kinds.Has(tx, raftstore.Text(kind)) {
		return nil
	}
	return rpc.Invalid("%s is not a kind of marker that can be set: there are %s; add one with “declare marker kind NAME”",
		rpc.Quote(kind), rpc.Brief(strings.Join(Markable(tx), ", "), 400))
}

// Declare adds a kind to the vocabulary, unless it is there, and reports whether it did.
func Declare(tx *raftstore.Tx, cause Cause, name, about string) (added bool, err error) {
	builtIn, isBuiltIn := builtInKinds[name]
	switch err := token.CheckName(name); {
	case err != nil:
		return false, rpc.Invalid("the kind of marker: %v", err)
	case isBuiltIn && !builtIn.markable:
		return false, rpc.Conflict("%s is a kind of marker that the kernel alone mints; choose another name", name)
	case isBuiltIn || kinds.Has(tx, raftstore.Text(name)):
		return false, nil
	case len(about) > kindAboutBytes:
		return false, rpc.Invalid("about is %d bytes; it takes at most %d", len(about), kindAboutBytes)
	case len(Kinds(tx)) >= maxKinds:
		return false, rpc.Conflict("the cell has %d kinds of marker, which is the most that it can", maxKinds)
	}
	kinds.Put(tx, &Kind{Name: name, About: about})
	return true, cause.Append(tx, "marker.declared", "marker-kinds/"+name, Subject{"about_sha256": Hash(about)})
}

// Mark sets a marker beneath that of its cause, if that has one, and queues it for
// whoever is interested. depth is how many asks led to it.
func Mark(tx *raftstore.Tx, cause Cause, by principal.Principal, kind, words string, depth uint32) (*Marker, error) {
	if err := CheckMarkable(tx, kind); err != nil {
		return nil, err
	}
	if len(words) > markBytes {
		return nil, rpc.TooLarge("the words are %d bytes; a marker takes at most %d KiB", len(words), markBytes>>10)
	}
	m := &Marker{
		Kind: kind, Parent: cause.Marker, Scope: cause.Scope, Words: words, At: tx.Now().UnixNano(), Depth: depth,
		By: by.Name, ForPeer: by.Peer, Lineage: by.Lineage(),
	}
	cause.Marker = Mint(tx, m)
	Wakes.Push(tx, "", &Wake{Marker: m.Seq})
	return m, cause.Append(tx, "marker.set", "markers/"+m.ID(),
		Subject{"kind": kind, "parent": m.Parent, "words_sha256": Hash(words)})
}

// Setter returns who set a marker, confined to the marker's level.
func (m *Marker) Setter() principal.Principal {
	lineage := m.Lineage
	switch {
	case lineage != nil:
	case m.By == principal.KernelName: // format 1 kept only a name
		lineage = &principal.Lineage{Kind: principal.Kernel}
	default:
		lineage = &principal.Lineage{Kind: principal.Token, Initiators: []string{m.By}}
	}
	p := lineage.Principal(m.ID())
	p.Name = m.By
	p.Level = token.Scope(m.Scope)
	p.Peer = m.ForPeer
	return p
}
