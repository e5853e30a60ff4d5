package worldcmd

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"

	"github.com/cellward/cellward/cell/world"
)

// A result is the JSON form of a run, apart from its events.
type result struct {
	TerminatedBy any                     `json:"terminated_by"`
	Round        int                     `json:"round"`
	WinnerID     any                     `json:"winner_id"`
	Entities     map[string]entityResult `json:"entities"`
	Physics      map[string]float64      `json:"physics"`
}

type entityResult struct {
	Alive      bool             `json:"alive"`
	LocationID any              `json:"location_id"`
	Properties world.Properties `json:"properties"`
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// printResult writes a run as one JSON object. The events go one to a line, and
// are never all in memory at once.
func printResult(out io.Writer, w *world.World) error {
	r := result{
		orNull(w.TerminatedBy()), w.Round(), orNull(w.Winner()), map[string]entityResult{}, maps.Collect(w.Physics()),
	}
	for e := range w.Entities() {
		r.Entities[e.ID()] = entityResult{e.Alive(), orNull(e.Location()), e.Properties()}
	}
	head, err := json.Marshal(r)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10) // which keeps its first error for Flush
	_, _ = buffered.Write(head[:len(head)-1])
	_, _ = buffered.WriteString(`,"events":[`)
	separator := "\n"
	for e := range w.Events() {
		line, err := e.MarshalJSON()
		if err != nil {
			return err
		}
		_, _ = buffered.WriteString(separator)
		if _, err := buffered.Write(line); err != nil {
			return err
		}
		separator = ",\n"
	}
	_, _ = buffered.WriteString("\n]}\n")
	return buffered.Flush()
}
