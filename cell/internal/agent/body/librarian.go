package body

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/agent/notes"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A telling is words that give the librarian a note rather than ask for one.
type telling struct {
	share bool
	note  string
}

const gap = `[\s\p{Z}\x{200b}\x{feff}]`

const courtesy = `(?:(?:please|kindly|(?:can|could|would|will)_+you),?_+){0,2}`

var tellingPattern = regexp.MustCompile(strings.ReplaceAll(
	`(?is)^`+courtesy+`(remember|share)`+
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

// librarianPhrases are the librarian's own to answer, here or in a peer.
func librarianPhrases() []ask.Phrase {
	tells := func(share bool) func(string) ([]string, bool) {
		return func(words string) ([]string, bool) { t, ok := readTelling(words); return nil, ok && t.share == share }
	}
	return []ask.Phrase{{
		Say: "librarian, remember that the door is blue", Does: "Keeps a note, which is recalled at this level and those within it.",
		To: Librarian, Opens: "remember", Parse: tells(false),
	}, {
		Say: "librarian, share that we open at nine", Does: "Keeps a note that peers may recall too.",
		To: Librarian, Opens: "share", Parse: tells(true),
	}, {
		Say: "librarian, forget that the door is blue", Does: "Erases a note, from the asks that carried it too. It holds unless it is one note, and yours.",
		To: Librarian, Opens: "forget", Parse: func(words string) ([]string, bool) { return nil, Forgets(Librarian, words) },
	}}
}

// mayShare reports whether the asker speaks for all that the body serves. Every
// level recalls a shared note, so one from below would leak sideways.
func (t turn) mayShare() bool { return t.ask.ForPeer == "" && t.ask.Scope == t.body.Scope }

func (c *Crew) librarian(tx *raftstore.Tx, t turn) error {
	if what, ok := readForget(t.words); ok {
		return c.forget(tx, t, what)
	}
	if told, ok := readTelling(t.words); ok {
		reply, err := t.keepNote(tx, told)
		if err != nil {
			return err
		}
		return t.reply(tx, reply)
	}
	if thinks(t.body.Spec()) {
		return t.begin(tx)
	}
	hits, err := t.recall(tx, t.words)
	if err != nil {
		return err
	}
	return t.reply(tx, quote(hits))
}

// keepNote stores a note, and says so.
func (t turn) keepNote(tx *raftstore.Tx, told telling) (string, error) {
	reply, space := "Noted: “%s”", t.space()
	switch {
	case !told.share:
	case t.ask.ForPeer != "":
		reply = "Only this cell's own people can share a note, so I kept it for your cell alone: “%s”"
	case !t.mayShare():
		reply = "A note can be shared only from " + t.body.Scope + ", so I kept it for this level alone: “%s”"
	default:
		reply, space = "Noted, and shared with this cell's peers: “%s”", notes.Shared
	}
	note, err := notes.Keep(tx, space, told.note, t.ask.AskedBy)
	if errors.Is(err, notes.ErrNoTerms) {
		return "I kept nothing, since I could never find that again. Say more, as in “remember that the door is blue”.", nil
	} else if err != nil {
		return "", err
	}
	notes.Carry(tx, note, t.ask.Seq, true)
	if note.PartlyIndexed {
		reply = fmt.Sprintf("This note is long, so only its first %d different words will find it. ", notes.IndexedTerms) + reply
	}
	return fmt.Sprintf(reply, note.Text), t.cause().Append(tx, "note.kept", note.Ref(), record.Subject{"space": note.Space, "text_sha256": record.Hash(note.Text)})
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
