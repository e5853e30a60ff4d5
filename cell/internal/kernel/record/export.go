package record

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

const (
	// One read of an export ends at whichever of these it reaches first.
	exportFacts = 4096
	exportBytes = 256 << 10

	exported = "record.exported"
)

// Exporter is the door through which the record leaves as a file.
type Exporter struct {
	cellwardv1.UnimplementedRecordServiceServer
	Store     *raftstore.Store
	Identity  *identity.Loader
	Witnesses Witnesses
	// Begin is that of Copies.
	Begin func(ctx context.Context, kind string, subject map[string]string) (size uint64, err error)
}

// A factWriter writes an export in one format.
type factWriter interface {
	Add(audit.Fact, tlog.HashReader) error
	Close() error
}

// ExportRecord implements cellwardv1.RecordServiceServer. Any node serves it, once that is a fact.
func (s *Exporter) ExportRecord(
	req *cellwardv1.ExportRecordRequest, stream grpc.ServerStreamingServer[cellwardv1.ExportRecordResponse],
) error {
	ctx := stream.Context()
	call := rpc.From(ctx)
	cell, err := s.Identity.Load()
	if err != nil {
		return err
	}
	header := audit.Header{Cell: cell.Name, DID: cell.Key.DID(), Lineage: cell.Lineage}
	header.Selection, err = selectionOf(req, cell.Scope, call.Seat.Audience)
	if err != nil {
		return err
	}
	format := cmp.Or(strings.ToLower(req.Format), "jsonl")
	if format != "jsonl" && format != "csv" {
		return rpc.Invalid("%s is not a format: use jsonl or csv", rpc.Quote(req.Format))
	}
	size, err := s.Begin(ctx, exported, map[string]string{
		"format": format, "scope": string(cmp.Or(header.Selection.Scope, cell.Scope)),
		"since": header.Selection.Since, "until": header.Selection.Until,
	})
	if err != nil {
		return err
	}
	if format == "jsonl" {
		if err := s.awaitWitnesses(ctx, cell, size); err != nil {
			return err
		}
	}
	err = s.Store.Peek(func(tx *raftstore.Tx) (err error) {
		header.At = audit.Time(tx.Now())
		header.Selection.Pruned = pruned.Get(tx, prunedCount)
		header.Checkpoint, err = signAt(tx, cell, size)
		if err != nil {
			return err
		}
		header.Cosigned, err = cosignedFor(tx, cell, header.Checkpoint)
		return err
	})
	if err != nil {
		return err
	}
	x := &export{header: header, seated: call.Seated}
	x.writer, err = newFactWriter(&x.unsent, format, cell, header)
	if err != nil {
		return err
	}
	return x.run(ctx, s.Store, func(data []byte) error {
		return stream.Send(&cellwardv1.ExportRecordResponse{Data: data})
	})
}

func newFactWriter(to io.Writer, format string, cell *identity.Cell, header audit.Header) (factWriter, error) {
	if format == "csv" {
		return newCSVExport(to)
	}
	return audit.NewWriter(to, cell.Key, header)
}

// selectionOf returns the facts that a request asks for, within a seat's audience.
func selectionOf(req *cellwardv1.ExportRecordRequest, universe, audience token.Scope) (s audit.Selection, err error) {
	if scope := strings.TrimSpace(req.Scope); scope != "" {
		if strings.HasPrefix(scope, "f:") {
			scope = string(universe) + "/" + scope
		}
		s.Scope, err = token.ParseScope(scope)
		if err != nil {
			return s, rpc.Invalid("%v", err)
		}
		if !audience.Contains(s.Scope) {
			return s, rpc.ErrNotConfirmed
		}
	} else if audience != universe {
		s.Scope = audience
	}
	s.Since, err = boundOf("since", req.Since)
	if err != nil {
		return s, err
	}
	s.Until, err = boundOf("until", req.Until)
	if err != nil {
		return s, err
	}
	if s.Until != "" && s.Since >= s.Until {
		return s, rpc.Invalid("the period is empty: since must come before until")
	}
	return s, nil
}

func boundOf(name string, t *timestamppb.Timestamp) (string, error) {
	switch {
	case t == nil:
		return "", nil
	case !t.IsValid():
		return "", rpc.Invalid("%s must be a time between the years 1 and 9999", name)
	}
	return audit.Time(t.AsTime()), nil
}

// An export is the record as of one checkpoint. Facts never change, so it is read
// a little at a time: a slow reader pins no state, and a revoked seat stops it.
type export struct {
	header audit.Header
	seated func(*raftstore.Tx) error
	writer factWriter
	unsent bytes.Buffer // what writer has written
	last   uint64       // the latest fact that has been read
}

func (x *export) run(ctx context.Context, store *raftstore.Store, send func([]byte) error) error {
	for x.last < x.header.Checkpoint.Size {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := store.Peek(x.read); err != nil {
			return err
		}
		if err := x.flush(send); err != nil {
			return err
		}
	}
	if err := x.writer.Close(); err != nil {
		return err
	}
	return x.flush(send)
}

func (x *export) read(tx *raftstore.Tx) error {
	if err := x.seated(tx); err != nil {
		return err
	}
	log := cachedHashes{hashReader{tx}, map[int64]tlog.Hash{}}
	end := min(x.last+exportFacts, x.header.Checkpoint.Size)
	for e := range entries.Scan(tx, raftstore.Range{After: raftstore.Num(x.last)}) {
		if e.Seq != x.last+1 && x.header.Selection.Pruned == 0 {
			break
		}
		if e.Seq > x.header.Checkpoint.Size {
			x.last = e.Seq
			return nil
		}
		if x.header.Selection.Has(e.fact()) {
			if err := x.writer.Add(e.factWithTexts(tx), log); err != nil {
				return err
			}
		}
		x.last = e.Seq
		if x.last >= end || x.unsent.Len() >= exportBytes {
			return nil
		}
	}
	if mayBePruned(tx, x.last+1) {
		return rpc.Conflict("the record began to be pruned while it was exported; export it again")
	}
	return fmt.Errorf("export the record: fact %d is missing", x.last+1)
}

func (x *export) flush(send func([]byte) error) error {
	defer x.unsent.Reset()
	for chunk := range slices.Chunk(x.unsent.Bytes(), exportBytes) {
		if err := send(slices.Clone(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// cachedHashes spares the store, since the proofs of neighbouring facts are nearly the same.
type cachedHashes struct {
	from  tlog.HashReader
	known map[int64]tlog.Hash
}

func (c cachedHashes) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		h, ok := c.known[index]
		if !ok {
			read, err := c.from.ReadHashes(indexes[i : i+1])
			if err != nil {
				return nil, err
			}
			h, c.known[index] = read[0], read[0]
		}
		hashes[i] = h
	}
	return hashes, nil
}
