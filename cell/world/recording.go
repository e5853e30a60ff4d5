package world

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
)

var recordingHeader = header{"cellward.world.recording", NewestEdition}

// A recording is a run's template and decisions, with enough about what came of
// them to tell where another run first differs.
type recording struct {
	header
	Template  json.RawMessage `json:"template"`
	Seed      int64           `json:"seed"`
	MaxRounds int             `json:"max_rounds"`
	Snapshot  *snapshot       `json:"snapshot,omitempty"` // where it starts, if not at the beginning
	StartHash string          `json:"start_hash"`
	Steps     []recordedStep  `json:"steps"`
	EndHash   string          `json:"end_hash"`
}

type recordedStep struct {
	Round     int                `json:"round"`
	Decisions []recordedDecision `json:"decisions,omitempty"`
	Events    int                `json:"events"`
	Digest    string             `json:"digest"` // of the events
}

type recordedDecision struct {
	Entity   string    `json:"entity"`
	Decision *Decision `json:"decision"`
}

type recorder struct {
	from    *snapshot
	start   string
	steps   []recordedStep
	open    recordedStep
	events  hash.Hash // of the open step
	onEvent func(Event)
	err     error
}

func newRecorder(from *snapshot, onEvent func(Event)) *recorder {
	return &recorder{from: from, events: sha256.New(), onEvent: onEvent}
}

func (r *recorder) observe(e Event) {
	r.open.Events++
	facts := e
	facts.Narrative = "" // wording may change between releases without changing the run
	if err := json.NewEncoder(r.events).Encode(facts); err != nil {
		r.err = err
	}
	if r.onEvent != nil {
		r.onEvent(e)
	}
}

func (r *recorder) decide(entities []string, decisions []*Decision) {
	if len(entities) != len(decisions) {
		return // the engine refuses them
	}
	for i, id := range entities {
		d := decisions[i]
		if d != nil {
			d = new(*d) // the agent may reuse its own
		}
		r.open.Decisions = append(r.open.Decisions, recordedDecision{id, d})
	}
}

func (r *recorder) endStep(round int) {
	r.open.Round, r.open.Digest = round, hex.EncodeToString(r.events.Sum(nil)[:12])
	r.steps, r.open = append(r.steps, r.open), recordedStep{}
	r.events.Reset()
}

// Recording returns the run so far as JSON, for Kernel.Replay. The world must
// have been loaded with Record set, and be between steps.
func (w *World) Recording() ([]byte, error) {
	r := w.recorder
	if r == nil {
		return nil, errors.New("recording: the world was not loaded with Record set")
	}
	end, err := w.Hash()
	if err = errors.Join(err, r.err); err != nil {
		return nil, fmt.Errorf("recording: %w", err)
	}
	if !w.engine.BetweenSteps() {
		return nil, errors.New("recording: a step is under way; finish it first")
	}
	opts := w.engine.Options()
	return json.Marshal(recording{
		w.header(recordingHeader), w.template.text, opts.Seed, opts.MaxRounds, r.from, r.start, r.steps, end,
	})
}

// A Divergence is the first point at which a replay differs from its recording.
type Divergence struct {
	Step  int    `json:"step"` // counted from 1; 0 is the starting state
	Round int    `json:"round"`
	Cause string `json:"cause"`
}

func (d *Divergence) Error() string {
	return fmt.Sprintf("the run differs at step %d (round %d): %s", d.Step, d.Round, d.Cause)
}

// Replay plays a recording's decisions and checks each step against it. It uses
// the recording's own template if t is nil. If the run differs, the error is a
// *Divergence, and the world is returned as it was at that point.
func (k Kernel) Replay(ctx context.Context, recorded []byte, t *Template) (*World, error) {
	var rec recording
	err := recordingHeader.decode(recorded, &rec)
	k.Edition = rec.Version
	if err == nil && t == nil {
		t, err = k.Compile(rec.Template)
	}
	if err != nil {
		return nil, fmt.Errorf("replay: %w", err)
	}
	k.Seed, k.MaxRounds, k.Record, k.Blind = rec.Seed, rec.MaxRounds, true, true
	var w *World
	if rec.Snapshot != nil {
		w, err = k.resume(t, rec.Snapshot)
	} else {
		w, err = k.Start(t)
	}
	if err != nil {
		return nil, fmt.Errorf("replay: %w", err)
	}
	return w, rec.check(ctx, w)
}

func (rec *recording) check(ctx context.Context, w *World) error {
	if w.recorder.start != rec.StartHash {
		return &Divergence{0, w.Round(), "the starting state is not the recorded one"}
	}
	for i, step := range rec.Steps {
		cause, err := step.replay(ctx, w)
		if err != nil {
			return fmt.Errorf("replay step %d: %w", i+1, err)
		}
		if cause != "" {
			return &Divergence{i + 1, w.Round(), cause}
		}
	}
	end, err := w.Hash()
	if err == nil && end != rec.EndHash {
		return &Divergence{len(rec.Steps), w.Round(), "the events match, but the final state is not the recorded one"}
	}
	return err
}

// replay plays one step and says how it differs, or returns "".
func (want recordedStep) replay(ctx context.Context, w *World) (string, error) {
	if w.Finished() {
		return "the run has ended, and the recording goes on", nil
	}
	left := want.Decisions
	for {
		turns, err := w.Next(ctx)
		if err != nil {
			return "", err
		}
		if len(turns) == 0 {
			break
		}
		decisions := make([]*Decision, len(turns))
		for i, turn := range turns {
			if len(left) == 0 || left[0].Entity != turn.Entity {
				return fmt.Sprintf("%s has a turn that it does not have in the recording", turn.Entity), nil
			}
			decisions[i], left = left[0].Decision, left[1:]
		}
		if err := w.Decide(ctx, decisions...); err != nil {
			return "", err
		}
	}
	switch got := w.recorder.steps[len(w.recorder.steps)-1]; {
	case len(left) > 0:
		return fmt.Sprintf("%s does not get the turn that it has in the recording", left[0].Entity), nil
	case got.Events != want.Events:
		return fmt.Sprintf("it has %d events, and the recording has %d", got.Events, want.Events), nil
	case got.Digest != want.Digest:
		return "its events are not the recorded ones", nil
	}
	return "", nil
}
