package body

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/ask"
	"github.com/cellward/cellward/cell/internal/notes"
	"github.com/cellward/cellward/cell/internal/record"
	"github.com/cellward/cellward/raftstore"
)

// A telling is words that give the librarian a note rather than ask for one.
type telling struct {
	share bool
	note  string
}

const gap = `[\s\p{Z}\x{200b}\x{feff}]`

var tellingPattern = regexp.MustCompile(strings.ReplaceAll(
	`(?is)^(?:(?:please|can_+you|could_+you|would_+you),?_+){0,2}(remember|share)`+
		`(?:(_*:_*(?:that_+)?|,?_+this_*:_*|,?_+that(?:$|_*[:,]_*|_+))|,?_+|$)(.*)$`, "_", gap))

// readTelling finds the note in words. With "that" or a colon there is no doubt.
// Without, "remember when we met?" is a question, and so is anything that
// begins with "share", since "share prices fell" must not go out to peers.
func readTelling(words string) (t telling, ok bool) {
	m := tellingPattern.FindStringSubmatch(words)
	if m == nil {
		return t, false
	}
	t = telling{share: !strings.EqualFold(m[1], "remember"), note: m[3]}
	question := t.share || strings.HasSuffix(t.note, "?") || strings.HasSuffix(t.note, "？")
	return t, m[2] != "" || !question
}

func librarian(tx *raftstore.Tx, t turn) (string, error) {
	// A peer keeps and recalls notes in a space of its own. The cell's own
	// people never recall from there.
	space := notes.Own
	if t.ask.Origin != nil {
		space = notes.PeerSpace(t.ask.Origin.Did)
	}
	told, ok := readTelling(t.words)
	if !ok {
		hits, err := notes.Search(tx, []string{space, notes.Shared}, t.words)
		return quote(hits), err
	}

	reply := "Noted: “%s”"
	switch {
	case told.share && t.ask.Origin != nil:
		reply = "Only this cell's own people can share a note, so I kept it for your cell alone: “%s”"
	case told.share:
		reply, space = "Noted, and shared with this cell's peers: “%s”", notes.Shared
	}
	note, err := notes.Keep(tx, space, told.note)
	if errors.Is(err, notes.ErrNoTerms) {
		return "I kept nothing, since I could never find that again. Say more, as in “remember that the door is blue”.", nil
	} else if err != nil {
		return "", err
	}
	if note.PartlyIndexed {
		reply = fmt.Sprintf("This note is long, so only its first %d different words will find it. ", notes.IndexedTerms) + reply
	}
	return fmt.Sprintf(reply, note.Text), record.Append(tx, noteFact(t.ask, t.chain, note))
}

func noteFact(a *ask.Ask, chain []string, note *notes.Note) record.Fact {
	return record.Fact{
		Kind: "note.kept", Scope: a.Scope, Chain: chain, Marker: a.Marker, Ref: note.Ref(),
		Subject: record.Subject{"space": note.Space, "text_sha256": record.Hash(note.Text)},
	}
}

func quote(hits notes.Hits) string {
	if len(hits.Notes) == 0 {
		return "I know nothing about that. Tell me with “remember that …”."
	}
	var reply strings.Builder
	lead := "My note says: "
	if !hits.Whole {
		lead = "My closest note says: "
	}
	for _, note := range hits.Notes {
		reply.WriteString(lead + "“" + note.Text + "”")
		lead = "\nAnother says: "
	}
	return reply.String()
}
