package ask

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/door"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// hear turns a person's request into an ask, and files it.
func (d *Desk) hear(tx *raftstore.Tx, asker string, req *cellwardv1.CreateAskRequest) (*Ask, error) {
	reading, err := d.resolve(tx, req.Text)
	if err != nil {
		return nil, err
	}
	a := &Ask{
		Id: door.NewID(), Kind: cmp.Or(req.Kind, Thought), Body: reading.Body, Home: reading.Cell,
		AskedBy: asker, Scope: cmp.Or(req.Scope, string(d.Self.Cell().Scope)), Session: req.Session,
	}
	text := &Text{Text: req.Text, WordsAt: uint32(reading.WordsAt)}
	if text.Words() == "" {
		return nil, door.Invalid("text has an address and no words; say what %s should do, as in \"%[1]s, hello\"", a.Target())
	}
	if err := checkFields(a, d.Self.Cell().Scope); err != nil {
		return nil, err
	}
	var parent *Ask
	if req.Parent != "" {
		if parent, err = Find(tx, req.Parent); errors.Is(err, raftstore.ErrNotFound) {
			return nil, door.Invalid("parent %s is not an ask of this cell", door.Quote(req.Parent))
		} else if err != nil {
			return nil, err
		}
		a.Parent, a.Depth, a.Crossed = parent.Id, parent.Depth+1, parent.Crossed
	}
	if a.Home != "" {
		a.Crossed++
	}
	if a.Session == "" {
		a.Session = door.NewID()
	}
	a.Tell(tx.Now(), "heard as "+withArticle(a.Kind)+" for "+a.Target())
	return a, d.File(tx, a, text, parent, Objection(a))
}

// resolve reads text, and checks that whom it addresses exists. In the reading
// that it returns, Body is never empty, and Cell is empty for this cell.
func (d *Desk) resolve(tx *raftstore.Tx, text string) (Reading, error) {
	switch {
	case len(text) > TextBytes:
		return Reading{}, door.TooLarge("text is %d bytes; an ask takes at most %d KiB", len(text), TextBytes>>10)
	case Words(text, 0) == "":
		return Reading{}, door.Invalid("text is empty; say what you want, as in \"echo, hello\"")
	}
	here := d.Self.Cell().Name
	r := Read(text, func(name string) bool { return d.Bodies.Has(tx, name) })
	r.Body = cmp.Or(r.Body, d.Unaddressed)
	if r.Cell == here {
		r.Cell = ""
	}
	switch {
	case r.Cell == "" && !d.Bodies.Has(tx, r.Body):
		return r, door.Invalid("there is no body named %s; this cell has %s", door.Quote(r.Body), strings.Join(d.Bodies.Names(tx), ", "))
	case r.Cell != "" && !d.Peers.Has(tx, r.Cell):
		cells := append([]string{here + " (this one)"}, d.Peers.Names(tx)...)
		return r, door.Invalid("there is no cell named %s; the cells are %s", door.Quote(r.Cell), strings.Join(cells, ", "))
	}
	if err := token.CheckName(r.Body); err != nil {
		return r, door.Invalid("the address names no body: %v", err)
	}
	return r, nil
}

func checkFields(a *Ask, universe token.Scope) error {
	switch {
	case !slices.Contains(kinds, a.Kind):
		return door.Invalid("kind %s is not one of %s", door.Quote(a.Kind), strings.Join(kinds, ", "))
	case a.Scope != string(universe):
		return door.Invalid("scope %s is not a level of this cell, which has %s", door.Quote(a.Scope), universe)
	case len(a.Session) > LabelBytes:
		return door.Invalid("session is %d bytes; it takes at most %d", len(a.Session), LabelBytes)
	}
	return nil
}

// Objection returns why a well-formed ask must be refused, or "".
func Objection(a *Ask) string {
	switch {
	case a.Depth >= maxDepth:
		return fmt.Sprintf("at most %d asks may follow from one another; ask it without a parent", maxDepth)
	case a.Crossed > MaxCrossed:
		return fmt.Sprintf("an ask and its parents may cross at most %d cells; ask it without a parent", MaxCrossed)
	case a.Kind != Thought:
		return "no body here takes " + withArticle(a.Kind) + "; ask it as a thought"
	}
	return ""
}

func withArticle(kind string) string {
	if kind == Thought {
		return "a " + kind
	}
	return "an " + kind
}
