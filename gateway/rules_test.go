package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestAServiceThatDeclaresNoAccessIsNotServed(t *testing.T) {
	table := methodTable{byName: map[string]*method{}}
	grpc_health_v1.RegisterHealthServer(&table, grpc_health_v1.UnimplementedHealthServer{})
	if table.err == nil || len(table.byName) > 0 {
		t.Fatalf("registered %v, with the error %v", table.byName, table.err)
	}
}

// A listener is a Kernel that only hears how requests came out.
type listener struct {
	Kernel
	heard []error
}

func (l *listener) CountRequest(_ string, err error, _ time.Duration) { l.heard = append(l.heard, err) }

func TestASeatWithoutTheGrantIsNotConfirmed(t *testing.T) {
	kernel := &listener{}
	s := &Server{kernel: kernel, methods: methodTable{byName: map[string]*method{}}}
	var registrar grpc.ServiceRegistrar = &s.methods
	cellwardv1.RegisterAskServiceServer(registrar, cellwardv1.UnimplementedAskServiceServer{})
	cellwardv1.RegisterCellServiceServer(registrar, cellwardv1.UnimplementedCellServiceServer{})
	reader := &admission{seat: &token.Seat{Claims: token.Claims{Grants: []token.Grant{token.Retrieve}}}}
	door := func(name string) *method { return s.methods.byName["/cellward.v1."+name] }

	_, asked := s.call(t.Context(), door("AskService/CreateAsk"), reader, nil)
	_, removed := s.call(t.Context(), door("CellService/RemoveNode"), reader, nil)
	for _, err := range []error{asked, removed, s.stream(door("CellService/Backup"), reader, nil)} {
		if fmt.Sprint(err) != errNotConfirmed.Error() {
			t.Errorf("got %v", err)
		}
	}
	if len(kernel.heard) != 2 || fmt.Sprint(kernel.heard[0]) != errNotConfirmed.Error() {
		t.Errorf("the kernel heard of %v", kernel.heard)
	}
	if !door("AskService/GetAsk").allows(reader.seat) || door("AskService/GetAsk").allows(nil) {
		t.Error("reading takes a seat, and no more than retrieve")
	}
}

func TestTheCeilingRefillsAndForgets(t *testing.T) {
	c, now := newRateLimiter(10), time.Now()
	spend := func(caller string) (n int) {
		for c.allow(caller, now) {
			n++
		}
		return n
	}
	first, other := spend("a"), spend("b")
	now = now.Add(time.Second)
	if later := spend("a"); first != 30 || other != 30 || later != 10 {
		t.Fatalf("spent %d, %d by another, and %d a second later", first, other, later)
	}
	for i := range 2 * callersKept {
		c.allow(fmt.Sprint(i), now)
	}
	if len(c.buckets) > callersKept {
		t.Fatalf("%d callers are remembered", len(c.buckets))
	}
}

func FuzzDecodeJSON(f *testing.F) {
	for _, seed := range []string{
		`{"text":"hi","wait":"1m"}`, `{"text":{"a":[1]}}`, `{"wait":"1s","wait":"2m"}`, `null`, "\ufeff",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		req, again := &cellwardv1.CreateAskRequest{}, &cellwardv1.CreateAskRequest{}
		if decodeJSON(body, req) != nil {
			return
		}
		clean, err := (*jsonCodec).Marshal(nil, req)
		if err != nil || decodeJSON(clean, again) != nil || !proto.Equal(req, again) {
			t.Fatalf("%q gave %v, which came back as %v (%v)", body, req, again, err)
		}
	})
}

func FuzzDropSpaces(f *testing.F) {
	for _, seed := range []string{`{"a b":"c, d", "e":[1, 2]}`, `["\\", " ", "\" ", "\\\" "]`, ` { } `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want bytes.Buffer
		if json.Compact(&want, text) != nil || bytes.ContainsAny(text, "\t\r\n") { // protojson writes one line
			return
		}
		if got := dropSpaces(bytes.Clone(text)); !bytes.Equal(got, want.Bytes()) {
			t.Fatalf("%s gave %s, want %s", text, got, &want)
		}
	})
}
