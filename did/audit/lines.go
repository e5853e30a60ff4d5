package audit

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/canon"
)

// An export is a header, a line for each fact, and a trailer. Each line has one
// spelling: it is read leniently, written again, and must come out the same.

// A Header is what an export says of itself.
type Header struct {
	Cell       string
	DID        did.DID
	At         string // when it was exported, as Time writes it
	Selection  Selection
	Checkpoint Checkpoint
	Cosigned   []Cosigned
	Lineage    did.Lineage

	format uint64
}

// The header has a signature of its own, so that a change to it is not blamed on a fact.
func (h Header) statement() statement {
	fields := map[string]any{
		"cellward_record": h.format, "cell": h.Cell, "did": string(h.DID),
		"at": h.At, "checkpoint": h.Checkpoint.Subject(),
		"scope": string(h.Selection.Scope), "since": h.Selection.Since, "until": h.Selection.Until,
	}
	if h.format >= cosignedSince {
		cosigned := []any{}
		for _, c := range h.Cosigned {
			cosigned = append(cosigned, c.object())
		}
		fields["cosigned"] = cosigned
	}
	if len(h.Lineage) > 0 {
		fields["lineage"] = []string(h.Lineage)
	}
	if h.Selection.Pruned > 0 {
		fields["pruned"] = h.Selection.Pruned
	}
	return statement{"export-header/v1", fields}
}

func (h Header) line(signature []byte) ([]byte, error) {
	object := h.statement().fields
	object["signature"] = base64.StdEncoding.EncodeToString(signature)
	return canon.Marshal(object)
}

// versionOf returns the format that a first line declares, or 0.
func versionOf(line []byte) uint64 {
	var o struct {
		Version uint64 `json:"cellward_record"`
	}
	_ = json.Unmarshal(line, &o)
	return o.Version
}

func readHeader(line []byte) (h Header, signature []byte, ok bool) {
	var o struct {
		Selection
		Cell, At   string
		DID        did.DID
		Lineage    did.Lineage
		Signature  []byte
		Checkpoint struct {
			Epoch, Size uint64
			Root        hexHash
			Signature   []byte
		}
		Cosigned []struct {
			Witness did.DID
			Note    string
			Proof   []hexHash
		}
	}
	if json.Unmarshal(line, &o) != nil {
		return h, nil, false
	}
	c := o.Checkpoint
	checkpoint := Checkpoint{c.Epoch, c.Size, tlog.Hash(c.Root), c.Signature}
	h = Header{o.Cell, o.DID, o.At, o.Selection, checkpoint, nil, o.Lineage, versionOf(line)}
	for _, c := range o.Cosigned {
		h.Cosigned = append(h.Cosigned, Cosigned{c.Witness, c.Note, hashesOf(c.Proof)})
	}
	again, err := h.line(o.Signature)
	return h, o.Signature, err == nil && bytes.Equal(again, line) && c.Size <= maxSize
}

// An entry is a fact's line.
type entry struct {
	Fact
	prev  uint64 // the fact on the line before, or 0
	proof tlog.RecordProof
}

// subjectKey sorts after the other keys of a fact's line, and a string cannot
// hold its bare quotes. So the subject's own bytes are the rest of the line.
const subjectKey = `,"subject":`

// front returns the line up to subjectKey.
func (e entry) front(format uint64) ([]byte, error) {
	object := e.object()
	object["prev"], object["proof"] = e.prev, hexHashes(e.proof)
	if format >= attachedSince {
		object[AttachedKey] = e.attachedObject()
	}
	b, err := canon.Marshal(object)
	return bytes.TrimSuffix(b, []byte("}")), err
}

func (e entry) line() ([]byte, error) {
	front, err := e.front(formatVersion)
	return slices.Concat(front, []byte(subjectKey), e.Subject, []byte("}")), err
}

func readEntry(line []byte, format uint64) (e entry, ok bool) {
	var o struct {
		Fact
		Prev  uint64
		Proof []hexHash
	}
	front, rest, _ := bytes.Cut(line, []byte(subjectKey))
	subject, closed := bytes.CutSuffix(rest, []byte("}"))
	if !closed || json.Unmarshal(slices.Concat(front, []byte("}")), &o) != nil {
		return e, false
	}
	e = entry{Fact: o.Fact, prev: o.Prev}
	e.Subject = subject
	e.proof = hashesOf(o.Proof)
	again, err := e.front(format)
	return e, err == nil && bytes.Equal(again, front)
}

// span returns how many leaves there are in the largest subtree that begins with
// fact seq. In a whole export, a fact's proof stops at the top of that subtree,
// whose hash an earlier line has proved. That makes one hash a fact in all.
func span(seq, size uint64) uint64 {
	if seq == 1 {
		return size
	}
	return min(1<<bits.TrailingZeros64(seq-1), size-seq+1)
}

// A trailer ends an export, and vouches for every byte before it.
type trailer struct {
	Count     uint64
	SHA256    string
	Signature []byte
}

const trailerStart = `{"count":`

func (t trailer) statement(s Selection) statement {
	return statement{
		"export/v1", map[string]any{
			"count": t.Count, "sha256": t.SHA256, "scope": string(s.Scope), "since": s.Since, "until": s.Until,
		},
	}
}

func (t trailer) line() ([]byte, error) {
	return canon.Marshal(map[string]any{
		"count": t.Count, "sha256": t.SHA256, "signature": base64.StdEncoding.EncodeToString(t.Signature),
	})
}

func readTrailer(line []byte) (t trailer, ok bool) {
	if json.Unmarshal(line, &t) != nil {
		return t, false
	}
	again, err := t.line()
	return t, err == nil && bytes.Equal(again, line)
}

type hexHash tlog.Hash

func (h *hexHash) UnmarshalText(text []byte) error {
	b, err := hex.AppendDecode(nil, text)
	copy(h[:], b) // one of another length is spelt differently when written again
	return err
}

func hashesOf(spelt []hexHash) (hashes []tlog.Hash) {
	for _, h := range spelt {
		hashes = append(hashes, tlog.Hash(h))
	}
	return hashes
}
