package librarian

import (
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
)

// A noteRequest is words that give the librarian a note rather than ask for one.
type noteRequest struct {
	share bool
	note  string
}

const gap = `[\s\p{Z}\x{200b}\x{feff}]`

const courtesy = `(?:(?:please|kindly|(?:can|could|would|will)_+you),?_+){0,2}`

var noteRequestPattern = regexp.MustCompile(strings.ReplaceAll(
	`(?is)^`+courtesy+`(remember|share)`+
		`(?:(_*:_*(?:that_+)?|,?_+this_*:_*|,?_+that(?:$|_*[:,]_*|_+))|,?_+|$)(.*)$`, "_", gap))

// readNoteRequest finds the note in words. With "that" or a colon there is no doubt.
// Without, "remember when we met?" is a question, and so is anything that
// begins with "share", since "share prices fell" must not go out to peers.
func readNoteRequest(words string) (t noteRequest, ok bool) {
	m := noteRequestPattern.FindStringSubmatch(words)
	if m == nil {
		return t, false
	}
	t = noteRequest{share: !strings.EqualFold(m[1], "remember"), note: m[3]}
	question := t.share || strings.HasSuffix(t.note, "?") || strings.HasSuffix(t.note, "？")
	return t, m[2] != "" || !question
}

// phrases are the librarian's own to answer, here or in a peer.
func phrases() []ask.Phrase {
	tells := func(share bool) func(string) ([]string, bool) {
		return func(words string) ([]string, bool) {
			t, ok := readNoteRequest(words)
			return nil, ok && t.share == share
		}
	}
	return []ask.Phrase{{
		Say:  "librarian, remember that the door is blue",
		Does: "Keeps a note, which is recalled at this level and those within it.",
		To:   body.Librarian, Opens: "remember", Parse: tells(false),
	}, {
		Say: "librarian, share that we open at nine", Does: "Keeps a note that peers may recall too.",
		To: body.Librarian, Opens: "share", Parse: tells(true),
	}, {
		Say:  "librarian, forget that the door is blue",
		Does: "Erases a note, from the asks that carried it too. It holds unless it is one note, and yours.",
		To:   body.Librarian, Opens: "forget", Parse: func(words string) ([]string, bool) {
			return nil, Forgets(body.Librarian, words)
		},
	}}
}
