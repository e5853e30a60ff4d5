package audit

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
)

// A Head is a record as it was at some size, in some epoch. The zero value is none.
type Head struct {
	Epoch, Size uint64
	Root        tlog.Hash
}

// Head returns the checkpoint without its signature.
func (c Checkpoint) Head() Head { return Head{c.Epoch, c.Size, c.Root} }

// A Note is a checkpoint in the form that C2SP gives them, which other people's tools read and witnesses cosign.
type Note struct {
	Cell did.DID
	Head
	// Follows is the last head of an earlier epoch that a witness saw.
	Follows Head
	// Lost is the last that it saw and that the record then did not go on from.
	Lost Head
}

const namePrefix = "cellward/"

// origin names a cell's record in one epoch, and the key that signs it.
func origin(cell did.DID, epoch uint64) string {
	return fmt.Sprintf("%s%s/%d", namePrefix, cell, epoch)
}

func (n Note) text() string {
	text := fmt.Sprintf("%s\n%d\n%s\n", origin(n.Cell, n.Epoch), n.Size, n.Root)
	return text + n.Follows.line("follows") + n.Lost.line("lost")
}

func (h Head) line(name string) string {
	if h == (Head{}) {
		return ""
	}
	return fmt.Sprintf("%s %d %d %s\n", name, h.Epoch, h.Size, h.Root)
}

// ReadNote reads the text of a note that has been checked already. Of any other it returns what it can.
func ReadNote(cell did.DID, signed string) Note {
	n := Note{Cell: cell}
	scan := func(text, format string, h *Head) {
		var root string
		_, _ = fmt.Sscanf(text, format, &h.Epoch, &h.Size, &root)
		h.Root, _ = tlog.ParseHash(root)
	}
	text, _, _ := strings.Cut(signed, "\n\n")
	scan(strings.TrimPrefix(text, namePrefix+string(cell)), "/%d\n%d\n%s", &n.Head)
	for name, h := range map[string]*Head{"\nfollows ": &n.Follows, "\nlost ": &n.Lost} {
		if _, rest, ok := strings.Cut(text, name); ok {
			scan(rest, "%d %d %s", h)
		}
	}
	return n
}

// VerifierKey returns the key that opens a cell's notes of an epoch, as golang.org/x/mod/sumdb/note takes one.
func VerifierKey(cell did.DID, epoch uint64) (string, error) {
	return verifierKey(origin(cell, epoch), cell)
}

func verifierKey(name string, key did.DID) (string, error) {
	public, err := key.PublicKey()
	if err != nil {
		return "", err
	}
	return note.NewEd25519VerifierKey(name, public)
}

func signerKey(name string, key *did.Key) (string, error) {
	public, err := verifierKey(name, key.DID())
	if err != nil {
		return "", err
	}
	const ed25519 = 1
	hash := strings.Split(public, "+")[1]
	private := base64.StdEncoding.EncodeToString(append([]byte{ed25519}, key.Seed()...))
	return strings.Join([]string{"PRIVATE+KEY", name, hash, private}, "+"), nil
}

// Sign returns the note with its cell's signature.
func (n Note) Sign(cell *did.Key) (string, error) {
	private, err := signerKey(origin(n.Cell, n.Epoch), cell)
	if err != nil {
		return "", err
	}
	signer, err := note.NewSigner(private)
	if err != nil {
		return "", err
	}
	signed, err := note.Sign(&note.Note{Text: n.text()}, signer)
	return string(signed), err
}

var errBadNote = errors.New("the note is malformed, or lacks a signature")

// open checks that signed is this note, with the signatures of its cell and some others, and no more.
func (n Note) open(signed string, others ...note.Verifier) (*note.Note, error) {
	public, err := VerifierKey(n.Cell, n.Epoch)
	if err != nil {
		return nil, err
	}
	cell, err := note.NewVerifier(public)
	if err != nil {
		return nil, err
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(append(others, cell)...))
	if err != nil || opened.Text != n.text() || n.Size == 0 || n.Size > maxSize ||
		len(opened.Sigs) != 1+len(others) || len(opened.UnverifiedSigs) > 0 {
		return nil, errBadNote
	}
	return opened, nil
}

// Cosign adds a witness's signature, with the time, to what the note's cell signed. That must be this very note.
func (n Note) Cosign(signed string, witness *did.Key) (string, error) {
	opened, err := n.open(signed)
	if err != nil {
		return "", err
	}
	private, err := signerKey(namePrefix+string(witness.DID()), witness)
	if err != nil {
		return "", err
	}
	signer, err := cosignature.NewSignerForCosignatureV1(private)
	if err != nil {
		return "", err
	}
	cosigned, err := note.Sign(opened, signer)
	return string(cosigned), err
}

// Witnessed is a note that a witness has cosigned.
type Witnessed struct {
	Note
	By did.DID
	At time.Time // by the witness's clock
}

// OpenCosigned checks a note that a cell has signed, and then another has.
func OpenCosigned(cosigned string, cell, witness did.DID) (Witnessed, error) {
	w := Witnessed{Note: ReadNote(cell, cosigned), By: witness}
	public, err := verifierKey(namePrefix+string(witness), witness)
	if err != nil {
		return w, err
	}
	verifier, err := cosignature.NewVerifierForCosignatureV1(public)
	if err != nil {
		return w, err
	}
	opened, err := w.open(cosigned, verifier)
	if err != nil || witness == cell || opened.Sigs[1].Name != verifier.Name() {
		return w, errBadNote
	}
	w.At, err = cosignature.CoSigV1Timestamp(opened.Sigs[1])
	return w, err
}
