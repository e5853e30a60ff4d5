package world

import (
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/engine"
)

// A header opens each file that the package writes. Its version is the edition of the run.
type header struct {
	Format  string  `json:"format"`
	Version Edition `json:"version"`
}

var snapshotHeader = header{"cellward.world.snapshot", NewestEdition}

// decode reads a file of h's format into v, and refuses a newer version than h's.
func (h header) decode(text []byte, v any) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return err
	}
	if err := doc.CheckUTF8(text); err != nil {
		return err
	}
	var found header
	if err := json.Unmarshal(text, &found); err != nil {
		return fmt.Errorf("not a %s file: %w", h.Format, err)
	}
	switch {
	case found.Format != h.Format || found.Version < 1:
		return fmt.Errorf("not a %s file", h.Format)
	case found.Version > h.Version:
		return fmt.Errorf("the file has format version %d, and this release reads up to %d; use a newer release",
			found.Version, h.Version)
	}
	return json.Unmarshal(text, v)
}

// header returns the header of one of the run's files.
func (w *World) header(of header) header { return header{of.Format, w.engine.Options().Edition} }

// EditionOf returns the edition of a snapshot or a recording, or 0 if it is neither.
// The template of an older run is compiled with that as Kernel.Edition.
func EditionOf(saved []byte) Edition {
	for _, format := range []header{snapshotHeader, recordingHeader} {
		var found header
		if format.decode(saved, &found) == nil {
			return found.Version
		}
	}
	return 0
}

type snapshot struct {
	header
	Template string          `json:"template"` // its digest
	Hash     string          `json:"hash"`     // the digest of Run
	Run      json.RawMessage `json:"run"`
	Policy   json.RawMessage `json:"policy"`
}

// Hash returns the SHA-256, in hex, of the canonical JSON of all that the rest of
// the run depends on. Runs of one template with the same seed and decisions have
// the same hash, whoever made the decisions and however often they were resumed.
func (w *World) Hash() (string, error) {
	run, err := w.engine.Save()
	if err != nil {
		return "", fmt.Errorf("hash: %w", err)
	}
	return digest(run), nil
}

// Snapshot returns the run as JSON, for Kernel.Resume. It can be taken between any
// two calls, with decisions due or not. It holds hidden properties and the
// generators, so it is not for agents. It does not hold the template or past events.
func (w *World) Snapshot() ([]byte, error) {
	run, err := w.engine.Save()
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	policy, err := w.engine.SavePolicy()
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return json.Marshal(snapshot{w.header(snapshotHeader), w.template.digest(), digest(run), run, policy})
}

// Resume continues a run of t from a snapshot, exactly as it would have gone on.
// The seed and the limit on rounds are the snapshot's, not the kernel's.
func (k Kernel) Resume(t *Template, saved []byte) (*World, error) {
	var s snapshot
	if err := snapshotHeader.decode(saved, &s); err != nil {
		return nil, fmt.Errorf("resume: %w", err)
	}
	return k.resume(t, &s)
}

func (k Kernel) resume(t *Template, s *snapshot) (*World, error) {
	k.Edition = s.Version
	w, err := k.open(t, s, func(opts engine.Options) (*engine.Engine, error) {
		switch {
		case s.Template != t.digest():
			return nil, errors.New("the snapshot is of another template, or of another version of this one")
		case s.Hash != digest(s.Run):
			return nil, errors.New("the snapshot is damaged: it does not match its hash")
		}
		return engine.Restore(t.compiled, opts, s.Run, s.Policy)
	})
	if err != nil {
		return nil, fmt.Errorf("resume: %w", err)
	}
	return w, nil
}
