package conformance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func everyMethod() (methods []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("cellward.v1", func(f protoreflect.FileDescriptor) bool {
		for i := range f.Services().Len() {
			for j := range f.Services().Get(i).Methods().Len() {
				methods = append(methods, f.Services().Get(i).Methods().Get(j))
			}
		}
		return true
	})
	return methods
}

// route returns a method's REST verb and path, as its descriptor gives them.
func route(m protoreflect.MethodDescriptor) (verb, path string) {
	rule := proto.GetExtension(m.Options(), annotations.E_Http).(*annotations.HttpRule)
	if rule.GetPost() != "" {
		return "POST", rule.GetPost()
	}
	return "GET", rule.GetGet()
}

func restLine(m protoreflect.MethodDescriptor) string {
	verb, path := route(m)
	return verb + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1")
}

func (n *testNode) grpc() *grpc.ClientConn {
	conn := must(grpc.NewClient(n.http, grpc.WithTransportCredentials(insecure.NewCredentials())))
	n.cell.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestEveryDoorThatIsNotOpenRefusesTheUnseated(t *testing.T) {
	c, other := newCell(t, 3), newCell(t, 1)
	revoked := must(c.Login(t.Context(), c.secret))
	must(c.RevokeSeat(t.Context(), &cellwardv1.RevokeSeatRequest{Id: revoked.Id}))
	seats := []string{"", "Bearer ", "Bearer nonsense", "Basic " + c.seat, c.seat, "Bearer " + c.seat[:len(c.seat)-2], "Bearer " + other.seat, "Bearer " + revoked.Token}
	leader, followers := c.roles()
	before, closed := len(c.facts("")), 0

	for _, n := range []*testNode{leader, followers[0]} {
		conn := n.grpc()
		for _, m := range everyMethod() {
			if proto.GetExtension(m.Options(), cellwardv1.E_Access) == cellwardv1.Access_ACCESS_OPEN {
				if m.Name() != "ClaimOwnerSeat" && m.Name() != "ClaimLinkedSeat" && m.Name() != "CreateSeat" && m.Name() != "Join" {
					t.Errorf("%s is open; if that is meant, list it here", m.FullName())
				}
				continue
			}
			closed++
			for _, seat := range seats {
				if a := n.rest(restLine(m), "", "Authorization", seat); a.status != 401 || a.body != `{"error": "not seated"}`+"\n" {
					t.Errorf("%s with %.20q: %s", restLine(m), seat, a)
				}
				ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", seat)
				err := conn.Invoke(ctx, fmt.Sprintf("/%s/%s", m.Parent().FullName(), m.Name()), &emptypb.Empty{}, &emptypb.Empty{})
				if s := status.Convert(err); s.Code() != codes.Unauthenticated || s.Message() != "not seated" {
					t.Errorf("%s with %.20q: %v", m.FullName(), seat, err)
				}
			}
		}
	}
	if closed < 40 || len(c.facts("")) != before {
		t.Fatalf("knocked on %d doors, and the record went from %d facts to %d", closed, before, len(c.facts("")))
	}
}

func TestEveryDoorIsServedAndDescribed(t *testing.T) {
	n := newCell(t, 1).nodes[0]
	paths := n.expect(200, `"swagger"`, "GET /openapi.json", "", "Authorization", "").json["paths"].(map[string]any)

	reflection := must(reflectionv1.NewServerReflectionClient(n.grpc()).ServerReflectionInfo(t.Context()))
	check(t, reflection.Send(&reflectionv1.ServerReflectionRequest{MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{}}))
	services := must(reflection.Recv()).String()

	for _, m := range everyMethod() {
		wantWords(t, services, string(m.Parent().FullName()))
		verb, path := route(m)
		if described, _ := paths[path].(map[string]any); described[strings.ToLower(verb)] == nil {
			t.Errorf("%s %s is not in the REST description", verb, path)
		}
		if m.Name() == "Feed" {
			continue
		}
		if a := n.rest(restLine(m), ""); a.status >= 500 || a.status == 405 || strings.Contains(a.body, "no such door") {
			t.Errorf("%s: %s", restLine(m), a)
		}
	}
	page := n.expect(200, "Cellward", "GET /", "", "Authorization", "")
	wantWords(t, page.header["Content-Security-Policy"], "default-src 'self'; frame-ancestors 'none'")
}

func TestNoHeaderSaysWhoIsCalling(t *testing.T) {
	c := newCell(t, 3)
	for _, n := range c.nodes {
		forged := []string{"Grpc-Metadata-Authorization", "Bearer " + c.seat, "X-Forwarded-User", "ada", "Grpc-Metadata-Subject", "ada", "Cellward-Waited", "1h"}
		n.expect(401, "not seated", "POST /v1/asks", `{"text": "echo, hi"}`, append(forged, "Authorization", "")...)
		n.expect(401, "not seated", "GET /v1/cell?access_token="+c.seat, "", "Authorization", "")
		a := n.expect(200, `"status":"replied"`, "POST /v1/asks", `{"text": "echo, hi", "wait": "20s"}`, forged...)
		if a.json["asked_by"] != "owner" {
			t.Errorf("asked by %v", a.json["asked_by"])
		}
	}
}

func TestBadRequestsAreNamedAndStoreNothing(t *testing.T) {
	c := newCell(t, 3)
	done := c.ask("echo, hi")
	before := len(c.facts(""))
	_, followers := c.roles()
	n := followers[0]
	for _, bad := range []struct {
		status      int
		words, body string
	}{
		{400, `unknown field "txet"; the fields are text,`, `{"txet": "echo, hi"}`},
		{400, `field "text" must be a string`, `{"text": 5}`},
		{400, `field "text" must be a string`, `{"text": "\ud800"}`},
		{400, `field "text" must be a string`, `{"text": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`},
		{400, `field "wait" must be a duration`, `{"text": "hi", "wait": 10}`},
		{400, "wait must not be negative", `{"text": "hi", "wait": "-1s"}`},
		{400, `field "text" is given twice`, `{"text": "a", "text": "b"}`},
		{400, "not JSON", `{"text": "hi"`},
		{400, "not JSON", `{"text": "hi"} and more`},
		{400, "not JSON", strings.Repeat("[", 500_000)},
		{400, "must be a JSON object", `["hi"]`},
		{400, "not UTF-8", "{\"text\": \"caf\xe9\"}"},
		{400, "text is empty", ``},
		{400, "text is empty", `{"text": " \u00a0\n"}`},
		{400, "an address and no words", `{"text": "echo,"}`},
		{400, `no body named "ecko"; this cell has echo, librarian`, `{"text": "@ecko hi"}`},
		{400, `no cell named "two"; the cells are one`, `{"text": "echo@two, hi"}`},
		{400, `kind "wish" is not one of`, `{"text": "hi", "kind": "wish"}`},
		{400, `scope "u:two" is not a level`, `{"text": "hi", "scope": "u:two"}`},
		{400, `parent "none" is not an ask`, `{"text": "hi", "parent": "none"}`},
		{413, "at most 256 KiB", `{"text": "` + strings.Repeat("x", 256<<10+1) + `"}`},
		{413, "limit of 1 MiB", `{"text": "hi"}` + strings.Repeat(" ", 3<<20)},
	} {
		n.expect(bad.status, bad.words, "POST /v1/asks", bad.body)
	}
	n.expect(400, `put "wait" in the JSON body`, "POST /v1/asks?wait=1s", `{"text": "hi"}`)
	n.expect(400, "Idempotency-Key", "POST /v1/asks", `{"text": "hi"}`, "Idempotency-Key", strings.Repeat("k", 256))
	n.expect(400, `unknown field "state"`, "GET /v1/asks?state=parked", "")
	n.expect(400, `status "done" is not one of`, "GET /v1/asks?status=done", "")
	n.expect(400, "page_size", "GET /v1/asks?page_size=-1", "")
	n.expect(400, "page_size", "GET /v1/asks?page_size=many", "")
	n.expect(400, "page_token", "GET /v1/asks?page_token=AAAAAAAAAAAAAAAA", "")
	n.expect(400, "wait", "GET /v1/asks/"+done.Id+"?wait=soon", "")
	n.expect(400, "seq", "GET /v1/facts/first", "")
	n.expect(400, "Last-Event-ID", "GET /v1/feed", "", "Last-Event-ID", "x")
	n.expect(404, "no ask", "GET /v1/asks/none", "")
	n.expect(404, "no fact 0", "GET /v1/facts/0", "")
	n.expect(404, "no peer", "POST /v1/peers/two:cut", "")
	n.expect(404, "no such door", "GET /v1/nothing", "")
	n.expect(405, "does not take DELETE", "DELETE /v1/asks", "")
	n.expect(409, "already ended as replied", "POST /v1/asks/"+done.Id+":stop", "")
	n.expect(409, "the record ends at", "GET /v1/feed?after=999", "")

	later := &cellwardv1.CreateAskRequest{Text: "hi"}
	later.ProtoReflect().SetUnknown([]byte{15 << 3, 1})
	_, err := c.CreateAsk(t.Context(), later)
	wantWords(t, err, "unknown field number 15")
	if after := len(c.facts("")); after != before {
		t.Fatalf("the record went from %d facts to %d", before, after)
	}
}

func TestRequestsAsPeopleSendThem(t *testing.T) {
	n := newCell(t, 1).nodes[0]
	for _, body := range []string{
		`{"text":"echo, hi","wait":"20s"}`,
		"\ufeff{\r\n\t\"text\": \"Echo: hi\\r\\n\",\r\n\t\"wait\": \"1m\"\r\n}\r\n",
		`{"text":"@echo\u00a0hi","wait":"20000ms","session":null}`,
		`{"text":"echo@ONE hi","wait":"20s","kind":"thought","scope":"u:one"}`,
	} {
		// This is the type that curl -d gives.
		n.expect(200, `"reply":"hi"`, "POST /v1/asks", body, "Content-Type", "application/x-www-form-urlencoded")
	}
	longest := strings.Repeat("é", 128<<10-3)
	if a := n.cell.ask("echo, " + longest); a.Reply != longest {
		t.Fatalf("an ask at the limit came back as %d bytes", len(a.Reply))
	}
}

func TestShapesAreWhole(t *testing.T) {
	one, _ := newPair(t, 1)
	n := one.nodes[0]
	has := func(object any, fields string) {
		t.Helper()
		for field := range strings.FieldsSeq(fields) {
			if _, ok := object.(map[string]any)[field]; !ok {
				t.Errorf("%v has no %s", slices.Sorted(maps.Keys(object.(map[string]any))), field)
			}
		}
	}
	first := func(list any) any { return list.([]any)[0] }
	one.cut("two")
	a := n.expect(200, `"status":"parked"`, "POST /v1/asks", `{"text": "echo@two, hi", "wait": "20s"}`).json
	has(a, "id text kind status target reply asked_by served_by marker parent hold_id journey asked_at replied_at")
	has(first(a["journey"]), "at words")
	must(time.Parse(time.RFC3339, a["asked_at"].(string)))

	c := n.expect(200, `"epoch":"1"`, "GET /v1/cell", "").json // 64-bit numbers are strings
	has(c, "name did scope mode epoch leader nodes peers")
	has(first(c["nodes"]), "name http voter")
	has(first(c["peers"]), "name did state")
	has(first(n.rest("GET /v1/bodies", "").json["bodies"]), "name did scope rung")
	has(n.rest("GET /v1/asks", "").json, "asks next_page_token")
	n.expect(200, `"seq":"1","kind":"cell.founded"`, "GET /v1/facts/1", "")
	n.expect(200, `{"kind":"thought","target":"librarian@two","cell":"two","words":"hi"}`, "POST /v1/asks:read", `{"text": "Librarian@Two: hi"}`)
	n.expect(200, `{"kind":"thought","target":"librarian","cell":"","words":"hello, world"}`, "POST /v1/asks:read", `{"text": "hello, world"}`)
	if got := len(one.asks("")); got != 1 {
		t.Fatalf("reading stored something: there are %d asks", got)
	}
}

func TestListsPageNewestFirst(t *testing.T) {
	c := newCell(t, 1)
	var want []string
	for i := range 105 {
		want = append([]string{c.ask(fmt.Sprint("echo, ", i)).Id}, want...)
	}
	if page := must(c.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{})); len(page.Asks) != 100 || page.NextPageToken == "" {
		t.Fatalf("the default page has %d", len(page.Asks))
	}
	for _, filter := range []string{"", "replied"} {
		var got []string
		req := &cellwardv1.ListAsksRequest{Status: filter, PageSize: 7}
		for pages := 1; ; pages++ {
			page := must(c.ListAsks(t.Context(), req))
			for _, a := range page.Asks {
				got = append(got, a.Id)
			}
			if req.PageToken = page.NextPageToken; req.PageToken == "" {
				if pages != 15 || !slices.Equal(got, want) {
					t.Fatalf("%d pages gave %v, want %v", pages, got, want)
				}
				break
			}
		}
	}
	if waiting := c.asks("waiting"); len(waiting) != 0 {
		t.Fatalf("%d asks are listed under a status that they have left", len(waiting))
	}
}

func TestTheOriginIsClosed(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	n.door.PublicURL = "https://Cell.Example.com:443/"
	c.found()
	for _, foreign := range [][]string{
		{"Origin", "https://elsewhere.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Origin", "http://cell.example.com"}, {"Origin", "https://cell.example.com.elsewhere.example"},
		{"Host", "rebound.example"}, {"Host", "rebound.example", "Origin", "http://rebound.example"},
	} {
		for _, line := range []string{"POST /v1/asks", "OPTIONS /v1/asks", "GET /", "GET /v1/feed"} {
			a := n.rest(line, `{"text": "hi"}`, foreign...)
			if a.status != 403 || a.body != `{"error": "not confirmed"}`+"\n" || a.header["Access-Control-Allow-Origin"] != nil {
				t.Errorf("%s with %v: %s", line, foreign, a)
			}
		}
	}
	for _, own := range [][]string{
		{"Origin", "http://" + n.http}, {"Origin", "https://cell.example.com"},
		{"Host", "cell.example.com", "Origin", "https://cell.example.com"}, {"Host", "localhost:1", "Origin", "http://localhost:1"},
	} {
		n.expect(200, "", "GET /v1/cell", "", own...)
	}
	n.expect(200, "ok", "GET /healthz", "", "Host", "a-load-balancer")
}

func TestTheCeilingIsForEachCaller(t *testing.T) {
	c := layCell(t, "one", 1)
	n := c.nodes[0]
	n.door.KnockRate = 2
	c.found()
	passed := 0
	var refused answer
	eventually(t, "the ceiling is reached", func() bool {
		refused = n.rest("GET /v1/cell", "", "X-Forwarded-For", fmt.Sprint("192.0.2.", passed))
		passed++
		return refused.status == 429
	})
	if passed <= 6 || refused.header.Get("Retry-After") == "" {
		t.Fatalf("request %d was refused, with %v", passed, refused.header)
	}
	n.expect(200, "", "GET /openapi.json", "") // an open door counts by address
	for range 20 {
		n.expect(200, "", "GET /readyz", "")
	}
	if a := c.ask("echo, patience"); a.Reply != "patience" { // the client waits and tries again
		t.Fatal(a)
	}
}

func TestAKeyGivesTheSameAskOnAnyNodeThroughAFailover(t *testing.T) {
	c := newCell(t, 3)
	const body = `{"text": "librarian, remember that it was paid"}`
	ids := make(chan any, 9)
	var calls sync.WaitGroup
	for i := range cap(ids) {
		calls.Go(func() {
			ids <- c.nodes[i%3].expect(200, "", "POST /v1/asks", body, "Idempotency-Key", "pay-1").json["id"]
		})
	}
	calls.Wait()
	close(ids)
	id := <-ids
	for other := range ids {
		if other != id {
			t.Fatalf("one key gave asks %v and %v", id, other)
		}
	}
	leader, followers := c.roles()
	leader.close()
	followers[0].expect(200, id.(string), "POST /v1/asks", "{\n  \"text\":\"librarian, remember that it was paid\"}", "Idempotency-Key", "pay-1")
	followers[1].expect(409, "another request", "POST /v1/asks", `{"text": "echo, other"}`, "Idempotency-Key", "pay-1")
	followers[1].expect(409, "another request", "POST /v1/asks/"+id.(string)+":stop", "", "Idempotency-Key", "pay-1")
	again := must(c.CreateAsk(client.WithKey(t.Context(), "pay-1"), &cellwardv1.CreateAskRequest{Text: "librarian, remember that it was paid"}))
	if c.ended(again); again.Id != id || len(c.asks("")) != 1 || len(c.facts("note.kept")) != 1 {
		t.Fatalf("there are %d asks and %d notes", len(c.asks("")), len(c.facts("note.kept")))
	}
}

// The write commits, the leader is lost before it can say so, and the first door tries again.
func TestACallWithNoKeyIsNotDoubledByAFailover(t *testing.T) {
	c := newCell(t, 3)
	leader, followers := c.roles()
	feed := followers[1].feed()
	leader.stall()
	answered := make(chan answer)
	go func() { answered <- followers[0].rest("POST /v1/asks", `{"text": "echo, once", "wait": "20s"}`) }()
	for notice := feed.next(); notice.Kind != "ask.asked"; {
		notice = feed.next()
	}
	leader.node.Leave(t.Context())
	wantWords(t, <-answered, `"reply":"once"`)
	leader.release()
	if asks := c.asks(""); len(asks) != 1 {
		t.Fatalf("there are %d asks", len(asks))
	}
}

func TestALeaderThatIsStoppedFinishesItsRunningCalls(t *testing.T) {
	c := newCell(t, 3)
	leader, followers := c.roles()
	feed := followers[0].feed()
	leader.stall() // so that the call is still running when the node is told to stop
	answered := make(chan answer, 1)
	go func() { answered <- leader.rest("POST /v1/asks", `{"text": "echo, finished", "wait": "20s"}`) }()
	for notice := feed.next(); notice.Kind != "ask.asked"; {
		notice = feed.next()
	}
	leader.node.Leave(t.Context())
	leader.expect(503, "shutting down", "GET /readyz", "")
	leader.server.Shutdown(t.Context())
	wantWords(t, <-answered, `"reply":"finished"`)
	if heir, _ := c.roles(); heir == leader {
		t.Fatal("it did not hand over")
	}
}

func TestWithoutAQuorumTheDoorSaysSo(t *testing.T) {
	c := layCell(t, "one", 3)
	c.nodes[0].open()
	c.nodes[0].expect(200, "ok", "GET /healthz", "")
	c.nodes[0].expect(503, "waiting to join", "GET /readyz", "")
	c.nodes[0].close()
	c.found()
	leader, followers := c.roles()
	followers[0].close()
	followers[1].close()
	for _, line := range []string{"POST /v1/asks", "GET /v1/cell", "GET /v1/feed"} {
		if a := leader.expect(503, "no leader", line, `{"text": "echo, hi"}`); a.header.Get("Retry-After") == "" {
			t.Errorf("%s has no Retry-After", line)
		}
	}
	leader.expect(503, "no leader", "GET /readyz", "")
	leader.expect(401, "not seated", "GET /v1/cell", "", "Authorization", "Bearer nonsense")
	followers[0].open()
	c.awaitReady()
	if a := c.ask("echo, back"); a.Reply != "back" {
		t.Fatal(a)
	}
}
