package record

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/audit"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// An exportRig is an Exporter on a real store, and the stream that it writes to.
type exportRig struct {
	grpc.ServerStream
	*Exporter
	t      *testing.T
	call   rpc.Call
	file   bytes.Buffer
	onSend func()
}

func newExportRig(t *testing.T) *exportRig {
	store, secret := storetest.Open(t), did.NewSecret()
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		sealed := identity.NewSealed("one", secret)
		sealed.Epoch = store.Epoch()
		identity.Table.Put(tx, sealed)
		return nil
	})
	exporter := &Exporter{Begin: unrecorded(store), Store: store, Identity: identity.NewLoader(store, secret)}
	r := &exportRig{Exporter: exporter, t: t, onSend: func() {}}
	r.call.Seated = func(*raftstore.Tx) error { return nil }
	return r
}

func (r *exportRig) Context() context.Context { return rpc.With(r.t.Context(), &r.call) }

func (r *exportRig) Send(m *cellwardv1.ExportRecordResponse) error {
	if len(m.Data) > exportBytes {
		r.t.Errorf("a message of %d bytes", len(m.Data))
	}
	r.file.Write(m.Data)
	r.onSend()
	return nil
}

func (r *exportRig) add(times int, facts ...Fact) {
	storetest.Update(r.t, r.Store, func(tx *raftstore.Tx) error {
		for i := range times * len(facts) {
			if err := Append(tx, facts[i%len(facts)]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *exportRig) export(audience token.Scope, format, scope string) error {
	r.file.Reset()
	r.call.Seat = &token.Seat{Claims: token.Claims{Audience: audience}}
	return r.ExportRecord(&cellwardv1.ExportRecordRequest{Format: format, Scope: scope}, r)
}

func TestASeatExportsOnlyItsOwnScope(t *testing.T) {
	r := newExportRig(t)
	r.add(1100, Fact{Kind: "note.kept", Scope: "u:one"}, Fact{Kind: "note.kept", Scope: "u:one/f:ops"},
		Fact{Kind: "note.kept", Scope: "u:one/f:ops2"}, Fact{Kind: "note.kept", Scope: "u:one/f:ops/r:lab"})
	for _, c := range []struct {
		audience token.Scope
		scope    string
		want     uint64
	}{
		{"u:one", "", 4400}, {"u:one", "f:ops2", 1100}, {"u:one", "f:none", 0},
		{"u:one/f:ops", "", 2200}, {"u:one/f:ops", " u:one/f:ops/r:lab\n", 1100},
	} {
		err := r.export(c.audience, "", c.scope)
		report, fault := audit.Verify(&r.file, r.Identity.Cell().Key.DID())
		if err != nil || fault != nil || report.Facts != c.want || report.Selection.Whole() != (c.want == 4400) {
			t.Errorf("%+v: got %+v, %v, %v", c, report, err, fault)
		}
		if err := r.export(c.audience, "csv", c.scope); err != nil ||
			uint64(strings.Count(r.file.String(), "\n")) != c.want+1 {
			t.Errorf("%+v: the CSV has %d lines, %v", c, strings.Count(r.file.String(), "\n"), err)
		}
	}
	for _, outside := range []string{"u:one", "f:ops2", "u:two/f:ops"} {
		if err := r.export("u:one/f:ops", "", outside); !errors.Is(err, rpc.ErrNotConfirmed) || r.file.Len() > 0 {
			t.Errorf("%s: got %v and %d bytes", outside, err, r.file.Len())
		}
	}
}

func TestAnExportIsOfOneInstantAndEndsWithItsSeat(t *testing.T) {
	r := newExportRig(t)
	large := Fact{Kind: "note.kept", Scope: "u:one", Subject: Subject{"arguments": strings.Repeat("é", exportBytes/4)}}
	r.add(3, large)
	r.onSend = func() { r.add(1, Fact{Kind: "note.kept", Scope: "u:one"}) }
	err := r.export("u:one", "", "")
	if report, fault := audit.Verify(&r.file, ""); err != nil || fault != nil || report.Facts != 3 {
		t.Errorf("got %+v, %v, %v", report, err, fault)
	}
	r.onSend = func() { r.call.Seat = nil }
	r.call.Seated = func(*raftstore.Tx) error {
		if r.call.Seat == nil {
			return rpc.ErrNotSeated
		}
		return nil
	}
	err = r.export("u:one", "", "")
	if _, fault := audit.Verify(&r.file, ""); !errors.Is(err, rpc.ErrNotSeated) ||
		!strings.Contains(fmt.Sprint(fault), "at fact 2, the file is cut off") {
		t.Errorf("got %v and %v", err, fault)
	}
}

func TestCSVSaysWhoAskedAndWhoSaidYesToWhat(t *testing.T) {
	r := newExportRig(t)
	r.add(1, Fact{Kind: "ask.asked", Chain: []string{"cell", "ada"}},
		Fact{Kind: "hold.confirmed", Chain: []string{"cell", "lin"}, Subject: Subject{
			"act": "pay", "class": "grave", "digest": "ab", "arguments": `{"to":"Zoë, \"Z\""}`, "words": "=1+1\nnow",
			"asked_by": "ada", "confirmed_by": []string{"ada", "lin"},
		}})
	if err := r.export("u:one", "CSV", ""); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&r.file).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("got %q, %v", rows, err)
	}
	for i, want := range []string{
		"who|asked_by|confirmed_by|act|class|words|arguments|digest",
		"ada|ada||||||",
		"lin|ada|ada, lin|pay|grave|'=1+1\nnow|" + `{"to":"Zoë, \"Z\""}|ab`,
	} {
		if got := strings.Join(rows[i][4:12], "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// unrecorded leaves the record as the test made it.
func unrecorded(store *raftstore.Store) func(context.Context, string, map[string]string) (uint64, error) {
	return func(context.Context, string, map[string]string) (size uint64, err error) {
		err = store.Peek(func(tx *raftstore.Tx) error {
			size = Size(tx)
			return nil
		})
		return size, err
	}
}
