package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/text/spell"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// A Request is some text that is to become an ask.
type Request struct {
	From                       principal.Principal
	Text, Kind, Scope, Session string
	ReplySchema                string

	// It follows from an ask, which it blocks if it has a Waiter, or else may lie beneath a marker, at a depth.
	Parent *Ask
	Marker string
	Depth  uint32

	Edge, Cause, Waiter string // as in an Ask
	// ForBody keeps the words from being read as the kernel's, or as an intention.
	ForBody bool
	// Awaited is set if a caller at a door waits for the outcome.
	Awaited bool
}

// An Interpretation is what the kernel takes a request to mean.
type Interpretation struct {
	Reading           // Body and Kind are never empty, and Cell is empty for this cell
	Addressed bool    // the text names Body
	ReadAs    string  // the kind that the words have by themselves
	Phrase    *Phrase // nil unless they are one
	Office    string  // as in an Ask
	Scope     token.Scope
	// Doubt says why the words are refused, if they were nearly an address or a phrase.
	Doubt string

	chosen string // the kind that the asker gave, if any
}

// Target names whom the words are for.
func (h Interpretation) Target() string { return (&Ask{Body: h.Body, Home: h.Cell}).Target() }

// mayBeForToolkeeper reports whether the words may say how to reach a server. A secret
// in those is refused before they are filed, since even a refused ask keeps its text.
func (h Interpretation) mayBeForToolkeeper() bool {
	return h.Body == Toolkeeper || h.Phrase != nil && h.Phrase.To == Toolkeeper || h.Doubt != ""
}

var errSecretInWords = rpc.Invalid("the words have a password or a key in them, and are not kept: put it in an " +
	"environment variable of the nodes, and say “at $NAME” for a server's url_env, or “with env NAME” for a command")

// note returns what to tell the asker at a door of words that are served now, and might have been meant as a schedule.
func (h Interpretation) note(req Request) string {
	if req.Edge != "" || h.chosen != "" || h.Kind == Intention || h.Phrase != nil || h.Doubt != "" {
		return ""
	}
	address := ""
	if h.Addressed {
		address = h.Target() + ", "
	}
	return onceNote(Words(req.Text, h.WordsAt), address)
}

// Submit turns a request into an ask, and hands that to its target.
func (m *Manager) Submit(tx *raftstore.Tx, req Request) (*Ask, error) {
	a, err := m.Admit(tx, req)
	if err != nil || a.Ended() {
		return a, err
	}
	if req.Awaited && m.target(a) == Target(m.Runner) {
		return a, m.deliver(tx, a, m.Runner.Serve)
	}
	return a, m.Deliver(tx, a)
}

// Admit turns a request into an ask. Unless that has ended, refused, the caller
// must deliver it, hold it or end it.
func (m *Manager) Admit(tx *raftstore.Tx, req Request) (*Ask, error) {
	h, err := m.Interpret(tx, req)
	switch {
	case err != nil:
		return nil, err
	case h.Phrase != nil && h.Phrase.Governing && !req.From.Governs:
		return nil, rpc.ErrNotConfirmed
	case h.mayBeForToolkeeper() && secrets.WordsHaveSecret(req.Text):
		return nil, errSecretInWords
	case Words(req.Text, h.WordsAt) == "":
		return nil, rpc.Invalid("text has an address and no words; say what %s should do, as in \"%[1]s, hello\"", h.Target())
	case req.ReplySchema != "" && (h.Kind != Thought || h.Phrase != nil):
		return nil, errSchemaNotForABody
	case len(req.Session) > LabelBytes:
		return nil, rpc.Invalid("session is %d bytes; it takes at most %d", len(req.Session), LabelBytes)
	}
	a := New(req.From, h.Kind, h.Body, h.Scope)
	a.Home, a.Office, a.Session = h.Cell, h.Office, cmp.Or(req.Session, a.Session)
	a.Depth, a.Cause, a.Waiter, a.Edge = req.Depth, req.Cause, req.Waiter, cmp.Or(req.Edge, a.Edge)
	a.OpensSession = req.Session == "" && req.Edge == "" && req.From.InPerson()
	if p := req.Parent; p != nil {
		a.Parent, a.Depth, a.Crossed, req.Marker = p.Id, p.Depth+1, p.Crossed, p.Marker
		if req.Waiter != "" {
			a.Blocks = p.Seq
		}
	}
	if a.Away() {
		a.Crossed++
	}
	heard := "heard as " + withArticle(a.Kind) + " for " + a.Target()
	if a.Kind != h.ReadAs && req.Edge == "" {
		heard += ", as you chose; the words read as " + withArticle(h.ReadAs)
	}
	a.Tell(tx.Now(), heard)
	if note := h.note(req); note != "" {
		a.Tell(tx.Now(), note)
	}
	filing := Filing{
		Text:  &Text{Text: req.Text, WordsAt: uint32(h.WordsAt), ReplySchema: req.ReplySchema},
		Under: req.Marker, ReadAs: h.ReadAs, Chosen: h.chosen,
	}
	filing.AtDoor = req.Edge == ""
	filing.Governs = req.From.Governs
	spent, err := m.charge(tx, a)
	if err != nil {
		return nil, err
	}
	refusal := cmp.Or(Objection(a), h.Doubt)
	if a.Office == Kernel && h.Phrase == nil { // or the kernel would find a phrase that has not been checked
		refusal = noSuchPhrase(a)
	}
	return a, m.File(tx, a, filing, cmp.Or(spent, refusal))
}

// IsCall reports whether the ask is a call that crosses the seam: its body is a tool, and its words are the arguments.
func (a *Ask) IsCall() bool { return strings.Contains(a.Body, "/") }

// SubmitCall files a call to a peer's tool, which the request's parent waits for, and hands it to the seam.
func (m *Manager) SubmitCall(tx *raftstore.Tx, req Request, tool, cell string) (*Ask, error) {
	p := req.Parent
	a := New(req.From, Thought, tool, req.From.Level)
	a.Home, a.Edge, a.Waiter = cell, req.Edge, req.Waiter
	a.Parent, a.Depth, a.Crossed, a.Blocks = p.Id, p.Depth+1, p.Crossed+1, p.Seq
	a.Tell(tx.Now(), "heard as a call to "+a.Target())
	spent, err := m.charge(tx, a)
	if err != nil {
		return nil, err
	}
	err = m.File(tx, a, Filing{Text: &Text{Text: req.Text}, Under: p.Marker}, cmp.Or(spent, Objection(a)))
	if err != nil || a.Ended() {
		return a, err
	}
	return a, m.Deliver(tx, a)
}

// Begin files the ask that stands for a call at a structured door, so that the act
// has a journey and a marker like any other. The caller must hold it or end it.
func (m *Manager) Begin(
	tx *raftstore.Tx, from principal.Principal, kind string, scope token.Scope, words string,
) (*Ask, error) {
	a := New(from, kind, Kernel, scope)
	a.Office = Kernel
	a.Tell(tx.Now(), "asked at a door of its own")
	return a, m.File(tx, a, Filing{Text: &Text{Text: words}, ReadAs: kind, AtDoor: true, Governs: from.Governs}, "")
}

// BeginUnder is Begin for an objective that follows from another ask.
func (m *Manager) BeginUnder(tx *raftstore.Tx, from principal.Principal, parent *Ask, words string) (*Ask, error) {
	a := New(from, Objective, Kernel, from.Level)
	a.Office, a.Parent, a.Depth = Kernel, parent.Id, parent.Depth+1
	return a, m.File(tx, a, Filing{Text: &Text{Text: words}, Under: parent.Marker}, "")
}

// BeginOwn files an objective that the kernel sets itself, beneath the marker that
// led to it. The caller must take it onward.
func (m *Manager) BeginOwn(tx *raftstore.Tx, from principal.Principal, marker, words string) (*Ask, error) {
	a := New(from, Objective, Planner, from.Level)
	a.Office, a.Edge, a.Cause = Kernel, Event, marker
	return a, m.File(tx, a, Filing{Text: &Text{Text: words}, Under: marker}, "")
}

// AskPerson files an ask on the work edge that waits for a person. The caller must end it.
func (m *Manager) AskPerson(tx *raftstore.Tx, req Request, person string) (*Ask, error) {
	if len(req.Text) > TextBytes {
		return nil, errTooLong(req.Text)
	}
	a := New(req.From, Thought, "person:"+person, req.From.Level)
	a.Office, a.Edge, a.Parent, a.Depth = Kernel, Work, req.Parent.Id, req.Parent.Depth+1
	a.Tell(tx.Now(), "it waits for "+person)
	err := m.File(tx, a, Filing{Text: &Text{Text: req.Text}, Under: req.Parent.Marker}, "")
	a.put(tx)
	return a, err
}

func errTooLong(text string) error {
	return rpc.TooLarge("text is %d bytes; an ask takes at most %d KiB", len(text), TextBytes>>10)
}

// Interpret reads a request, and checks that whom it addresses exists. It writes nothing.
func (m *Manager) Interpret(tx *raftstore.Tx, req Request) (h Interpretation, err error) {
	switch {
	case len(req.Text) > TextBytes:
		return h, errTooLong(req.Text)
	case Words(req.Text, 0) == "":
		return h, rpc.Invalid("text is empty; say what you want, as in \"echo, hello\"")
	case req.Kind != "" && !slices.Contains(kinds, req.Kind):
		return h, rpc.OneOf("kind", req.Kind, kinds...)
	}
	scope, err := m.Level(tx, req.From.Level, req.Scope)
	if words, refused := rpc.Refusal(err); refused {
		return h, rpc.Invalid("%s", words)
	} else if err != nil {
		return h, err
	}
	h = m.classify(tx, req)
	h.Scope = scope
	// An intention's words were doubted when it stood, and a body that has come since changes nothing.
	if !h.Addressed && h.Phrase == nil && !req.ForBody && req.From.Kind != principal.Intention {
		h.Doubt = m.doubt(tx, scope, Words(req.Text, h.WordsAt))
	}
	if h.Cell != "" {
		return h, m.checkPeer(tx, h)
	}
	if IsOffice(h.Body) {
		return h, nil
	}
	// A body serves its own level and those within. An ask from above comes down to it.
	switch seat := m.Bodies.LevelOf(tx, h.Body); {
	case scope.Contains(seat):
		if h.Office != Kernel {
			h.Scope = seat
		}
	case !seat.Contains(scope):
		names := m.Bodies.Names(tx, scope)
		return h, rpc.Invalid("there is no body named %s; %s has %s%s",
			rpc.Quote(h.Body), m.place(scope), strings.Join(names, ", "), spell.Hint(h.Body, names))
	}
	return h, nil
}

// classify settles a request's kind, and who is to take it.
func (m *Manager) classify(tx *raftstore.Tx, req Request) Interpretation {
	isBody := func(name string) bool { return IsOffice(name) || m.Bodies.LevelOf(tx, name) != "" }
	markerKinds := func() []string { return record.Markable(tx) }
	h := Interpretation{Reading: Read(req.Text, isBody)}
	if h.Cell == m.Identity.Cell().Name {
		h.Cell = ""
	}
	words := Words(req.Text, h.WordsAt)
	h.Addressed, h.chosen = h.Body != "", cmp.Or(req.Kind, h.Kind)
	if h.chosen != Intention {
		h.Phrase, _ = m.match(h.Body, h.Cell, words)
	}
	if req.ForBody && h.Phrase != nil && h.Phrase.Do != nil {
		h.Phrase = nil
	}
	switch {
	case h.Phrase != nil:
		h.ReadAs = cmp.Or(h.Phrase.Kind, Thought)
		if h.chosen == Thought && h.ReadAs == Objective { // a thought changes nothing
			h.Phrase = nil
		}
	case (h.Body == "" || IsOffice(h.Body)) && m.isPurpose(words):
		h.ReadAs = Intention
	case h.Body == Planner && h.Cell == "":
		h.ReadAs = Objective
		if KindOf(words, true, markerKinds) == Intention {
			h.ReadAs = Intention
		}
	default:
		h.ReadAs = KindOf(words, h.Addressed, markerKinds)
	}
	h.Kind = cmp.Or(h.chosen, h.ReadAs)
	if req.ForBody {
		h.Kind = Thought
	}

	switch {
	case h.Phrase != nil && h.Phrase.Do != nil:
		h.Office, h.Body = Kernel, cmp.Or(h.Body, strings.Trim(h.Phrase.To, AnyBody), Kernel)
	case h.Phrase != nil:
		h.Body = h.Phrase.To
	case h.Kind == Intention:
		h.Office, h.Body = Intention, cmp.Or(h.Body, Kernel)
	case h.Cell != "":
	case h.Kind == Objective && (h.Body == "" || h.Body == Planner):
		h.Office, h.Body = Planner, Planner
	case IsOffice(h.Body):
		h.Office = Kernel
	default:
		h.Body = cmp.Or(h.Body, m.Bodies.Default())
	}
	return h
}

func (m *Manager) checkPeer(tx *raftstore.Tx, h Interpretation) error {
	if !m.Peers.Has(tx, h.Cell) {
		cells := append([]string{m.Identity.Cell().Name + " (this one)"}, m.Peers.Names(tx)...)
		return rpc.Invalid("there is no cell named %s; the cells are %s", rpc.Quote(h.Cell), strings.Join(cells, ", "))
	}
	if err := token.CheckName(h.Body); err != nil {
		return rpc.Invalid("the address names no body: %v", err)
	}
	return nil
}

func (m *Manager) place(scope token.Scope) string {
	if scope == m.Identity.Cell().Scope {
		return "this cell"
	}
	return string(scope)
}

// Level returns the level that text names, which must exist and lie within a
// scope. Given no text, it returns that scope.
func (m *Manager) Level(tx *raftstore.Tx, within token.Scope, text string) (token.Scope, error) {
	if text == "" {
		return within, nil
	}
	cell := m.Identity.Cell()
	scope, err := cell.ParseScope(text)
	switch {
	case err != nil:
		return "", rpc.Invalid("scope: %v", err)
	case cell.Scope.Contains(scope) && !within.Contains(scope):
		return "", rpc.ErrNotConfirmed
	case scope != cell.Scope && !m.Levels.Exists(tx, scope):
		return "", rpc.Missing("scope %q is not a level of this cell, which is %s; ask “what levels are here?”",
			scope, cell.Scope)
	}
	return scope, nil
}

// Objection returns why a well-formed ask must be refused, or "".
func Objection(a *Ask) string {
	switch {
	case a.Depth >= maxDepth:
		return fmt.Sprintf("at most %d asks may follow from one another; ask it without a parent", maxDepth)
	case a.Crossed > MaxCrossed:
		return fmt.Sprintf("an ask and its parents may cross at most %d cells; ask it without a parent", MaxCrossed)
	}
	return ""
}

func withArticle(kind string) string {
	if kind == Thought {
		return "a " + kind
	}
	return "an " + kind
}
