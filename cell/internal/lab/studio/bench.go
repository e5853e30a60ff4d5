package studio

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// This file is the bench: drafts, their revisions and their worlds' files. Nothing on it runs.
// Here and elsewhere a Get's error is dropped where only a missing row matters, since the
// transaction keeps any other.

var (
	benches = raftstore.NewTable("bench", (*Bench).key)
	benched = raftstore.NewCounter("bench#")
	drafts  = raftstore.NewTable("bench.draft", func(d *Draft) raftstore.Key { return draftKey(d.Name, d.Revision) })
	files   = raftstore.NewTable("bench.file", func(f *File) raftstore.Key { return fileKey(f.Name, f.Sha256) })
)

func (b *Bench) key() raftstore.Key                { return raftstore.Text(b.Name) }
func draftKey(name string, n uint32) raftstore.Key { return raftstore.Text(name).Num(uint64(n)) }
func fileKey(name, hash string) raftstore.Key      { return raftstore.Text(name).Text(hash) }

func (d *Draft) spec() (spec manifest.Member) {
	_ = json.Unmarshal(d.Template, &spec) // put wrote it
	return spec
}

// home returns the level to which a name belongs: its living body's, or else its
// drafts' or its last seat's. It is empty for a name that is new.
func home(tx *raftstore.Tx, name string) token.Scope {
	b := body.Find(tx, name)
	if bench, err := benches.Get(tx, raftstore.Text(name)); err == nil && !b.IsLive() {
		return token.Scope(bench.Scope)
	}
	return token.Scope(b.GetScope())
}

// standing returns the version of the living body with a name, or nil.
func standing(tx *raftstore.Tx, name string) *body.Version {
	if b := body.Find(tx, name); b.IsLive() {
		return body.FindVersion(tx, name, b.Version)
	}
	return nil
}

// findDraft returns a revision, or given 0 the latest, of a draft within a level.
func findDraft(tx *raftstore.Tx, within token.Scope, name string, revision uint32) (*Draft, error) {
	bench, err := benches.Get(tx, raftstore.Text(name))
	if err != nil || !within.Contains(home(tx, name)) {
		return nil, rpc.Missing("there is no draft named %s on the bench; brief the workshop, "+
			"or run `cellward draft put -f FILE`", rpc.Quote(name))
	}
	if revision == 0 {
		revision = bench.Revision
	}
	d, err := drafts.Get(tx, draftKey(name, revision))
	if err != nil {
		return nil, rpc.Missing("the draft of %s has no revision %d; its latest is %d, and the bench keeps %d",
			name, revision, bench.Revision, keptRevisions)
	}
	return d, nil
}

// findTemplate is findDraft, but gives an agent that has no draft its standing version, as revision 0.
func findTemplate(tx *raftstore.Tx, within token.Scope, name string, revision uint32) (*Draft, error) {
	d, err := findDraft(tx, within, name, revision)
	if v := standing(tx, name); err != nil && revision == 0 && v != nil && within.Contains(home(tx, name)) {
		return &Draft{Name: name, Template: v.Template, By: v.By, At: v.At}, nil
	}
	return d, err
}

// A proposal is a template that has been read, with any files that came with it.
type proposal struct {
	manifest.Member
	given  map[string]string // by the name that a world has for it
	source string
	// base is the revision that an editor began from, if it says. Its comments count as a change.
	base *uint32
}

func readProposal(text string, given map[string]string) (proposal, error) {
	spec, err := manifest.ParseDraft([]byte(text))
	if err != nil {
		return proposal{}, rpc.Invalid("%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(spec.Worlds, func(w manifest.World) bool { return w.File == name }) {
			return proposal{}, rpc.Invalid("the file %s was given, and no world of the draft names it", rpc.Quote(name))
		}
	}
	if len(text) > sourceBytes {
		text = ""
	}
	return proposal{Member: *spec, given: given, source: text}, nil
}

// check returns a refusal unless an author at a level may put the sketch on the bench.
// It returns the text of each world's file, given or inherited, in order.
func (k proposal) check(tx *raftstore.Tx, within token.Scope) (texts []string, err error) {
	switch at := home(tx, k.Name); {
	case at != "" && !within.Contains(at):
		return nil, rpc.Conflict("the name %s is taken at another level; choose another", k.Name)
	case standing(tx, k.Name) != nil && body.Find(tx, k.Name).Spec().Outside:
		return nil, rpc.Conflict("a process brings %s, so it cannot be drafted; choose another name", k.Name)
	case !benches.Has(tx, raftstore.Text(k.Name)) && benched.Get(tx, "") >= maxBenches:
		return nil, rpc.Conflict("the bench has %d drafts, which is the most that it can; discard one", maxBenches)
	}
	if err := body.CheckBudget(tx, k.Member); err != nil {
		return nil, err
	}
	var earlier []manifest.World
	if d, err := findTemplate(tx, within, k.Name, 0); err == nil {
		earlier = d.spec().Worlds
	}
	for i, w := range k.Worlds {
		text, given := k.given[w.File]
		if !given {
			j := slices.IndexFunc(earlier, func(e manifest.World) bool { return e.File == w.File })
			if j >= 0 && w.SHA256 == "" {
				w.SHA256 = earlier[j].SHA256
			}
			f, err := files.Get(tx, fileKey(k.Name, w.SHA256))
			if err != nil {
				return nil, rpc.Invalid("worlds[%d].file: the bench has no %s for %s; give the file with the draft",
					i, rpc.Quote(w.File), k.Name)
			}
			text = f.Text
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// put keeps the sketch as the next revision of its draft, unless the latest is the same.
// A name that is new belongs to the level that it is put at.
func (k proposal) put(tx *raftstore.Tx, cause record.Cause, by string, at token.Scope) (*Draft, error) {
	texts, err := k.check(tx, at)
	if err != nil {
		return nil, err
	}
	d := &Draft{Name: k.Name, By: by, At: tx.Now().UnixNano(), Source: k.source}
	k.Worlds = slices.Clone(k.Worlds)
	for i, text := range texts {
		k.Worlds[i].SHA256 = record.Hash(text)
		d.Files = append(d.Files, k.Worlds[i].SHA256)
	}
	d.Template, err = json.Marshal(k.Member)
	if err != nil {
		return nil, err
	}
	latest, _ := findDraft(tx, at, k.Name, 0)
	switch same := string(latest.GetTemplate()) == string(d.Template); {
	case same && (k.base == nil || latest.Source == d.Source):
		return latest, nil
	case k.base != nil && *k.base != latest.GetRevision():
		return nil, errOvertaken(k.Name, *k.base, latest)
	}
	if known := home(tx, k.Name); known != "" {
		at = known
	}
	bench, err := benches.Get(tx, raftstore.Text(k.Name))
	if err != nil {
		benched.Add(tx, "", 1)
	}
	d.Revision = bench.GetRevision() + 1
	benches.Put(tx, &Bench{Name: k.Name, Scope: string(at), Revision: d.Revision})
	drafts.Put(tx, d)
	if d.Revision > keptRevisions {
		drafts.Delete(tx, draftKey(k.Name, d.Revision-keptRevisions))
	}
	for i, text := range texts {
		if !files.Has(tx, fileKey(k.Name, d.Files[i])) {
			files.Put(tx, &File{Name: k.Name, Sha256: d.Files[i], Text: text})
		}
	}
	sweepFiles(tx, k.Name)
	cause.Scope = string(at)
	return d, cause.Append(tx, "draft.put", draftRef(k.Name), record.Subject{
		"revision": uint64(d.Revision), "template_sha256": record.Hash(d.Template),
	})
}

func errOvertaken(name string, base uint32, latest *Draft) error {
	switch {
	case latest == nil:
		return rpc.Conflict("the draft of %s has been discarded since revision %d", name, base)
	case base == 0:
		return rpc.Conflict("there is a draft named %s already, by %s; open that, or choose another name", name, latest.By)
	}
	return rpc.Conflict("%s has saved revision %d of %s since you began from %d", latest.By, latest.Revision, name, base)
}

func draftRef(name string) string { return "drafts/" + name }

// sweepFiles deletes a name's files but for those of its revisions, its standing version and its latest candidate.
func sweepFiles(tx *raftstore.Tx, name string) {
	own, wanted := raftstore.Range{Prefix: raftstore.Text(name)}, make(map[string]bool)
	for d := range drafts.Scan(tx, own) {
		for _, hash := range d.Files {
			wanted[hash] = true
		}
	}
	for _, n := range []uint32{body.Find(tx, name).GetVersion(), latest(tx, name).GetCandidate()} {
		if v := body.FindVersion(tx, name, n); v != nil {
			for _, w := range v.Spec().Worlds {
				wanted[w.SHA256] = true
			}
		}
	}
	for f := range files.Scan(tx, own) {
		if !wanted[f.Sha256] {
			files.Delete(tx, fileKey(name, f.Sha256))
		}
	}
}

// discard takes a name's drafts off the bench, and withdraws a candidate that waits to be promoted.
func (s *Service) discard(tx *raftstore.Tx, cause record.Cause, name string) error {
	if e := latest(tx, name); e.GetStatus() == running {
		return e.errRunning()
	}
	cause.Scope = string(home(tx, name))
	if err := s.supersede(tx, cause, name, superseded); err != nil {
		return err
	}
	for d := range drafts.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name)}) {
		drafts.Delete(tx, draftKey(name, d.Revision))
	}
	benches.Delete(tx, raftstore.Text(name))
	benched.Add(tx, "", -1)
	sweepFiles(tx, name)
	return cause.Append(tx, "draft.discarded", draftRef(name), record.Subject{})
}

// describeBench lists the drafts within a level, a line each.
func describeBench(tx *raftstore.Tx, within token.Scope) (lines []string) {
	for bench := range benches.Scan(tx, raftstore.Range{}) {
		d, err := findDraft(tx, within, bench.Name, 0)
		if err != nil {
			continue
		}
		line := fmt.Sprintf("- %s: revision %d by %s, with %s.", d.Name, d.Revision, d.By, describeTrials(d.spec()))
		if e := latest(tx, d.Name); e != nil {
			line += fmt.Sprintf(" The experiment on version %d is %s.", e.Candidate, e.Status)
		}
		lines = append(lines, line)
	}
	return lines
}

func describeTrials(spec manifest.Member) string {
	return rpc.Count(len(spec.Cases), "golden case") + " and " + rpc.Count(len(spec.Worlds), "world")
}
