package doors

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/cellward/cellward/conformance/harness"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func restLine(m protoreflect.MethodDescriptor) string {
	verb, path := harness.Route(m)
	return verb + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1")
}

func dialGRPC(n *harness.Node) *grpc.ClientConn {
	conn := harness.Must(grpc.NewClient(n.HTTP, grpc.WithTransportCredentials(insecure.NewCredentials())))
	n.Cell.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

// settledFacts counts a cell's facts once it has those of its nodes, which follow just after each is ready.
func settledFacts(c *harness.Cell) int {
	harness.Eventually(c.T, "every node is on the record", func() bool {
		return len(c.Facts("node.joined")) == len(c.Nodes)
	})
	return len(c.Facts(""))
}

func TestEveryDoorThatIsNotOpenRefusesTheUnseated(t *testing.T) {
	t.Parallel()
	c, other := harness.NewCell(t, 3), harness.NewCell(t, 1)
	revoked := harness.Must(c.Login(t.Context(), c.Secret))
	harness.Must(c.RevokeSeat(t.Context(), &cellwardv1.RevokeSeatRequest{Id: revoked.Id}))
	seats := []string{
		"", "Bearer ", "Bearer nonsense", "Basic " + c.Seat, c.Seat, "Bearer " + c.Seat[:len(c.Seat)-2], "Bearer " +
			other.Seat, "Bearer " + revoked.Token,
	}
	leader, followers := c.Roles()
	// Security would report so many refusals within seconds, and its report is a fact.
	owner := c.EnrolledOwner()
	owner.Yes(owner.Held("stop intention security"), owner.App.Code(), "confirmed")
	before, closed := settledFacts(c), 0
	open := []string{
		"ClaimOwnerSeat", "ClaimLinkedSeat", "CreateSeat", "Join", "GetKeys",
		"RegisterClient", "RedeemConsent", "EndConsent",
		"ReadInvitation", "AcceptInvitation", "ChallengeLogin", "ClaimPasskeySeat",
		"GetSignInOffer", "BeginSignIn", "FinishSignIn",
	}

	for _, n := range []*harness.Node{leader, followers[0]} {
		conn := dialGRPC(n)
		for _, m := range harness.EveryMethod() {
			if proto.GetExtension(m.Options(), cellwardv1.E_Access) == cellwardv1.Access_ACCESS_OPEN {
				if !slices.Contains(open, string(m.Name())) {
					t.Errorf("%s is open; if that is meant, list it here", m.FullName())
				}
				continue
			}
			closed++
			for _, seat := range seats {
				if a := n.Rest(restLine(m), "", "Authorization", seat); a.Status != 401 ||
					a.Body != `{"error": "not seated"}`+"\n" {
					t.Errorf("%s with %.20q: %s", restLine(m), seat, a)
				}
				ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", seat)
				err := conn.Invoke(ctx, fmt.Sprintf("/%s/%s", m.Parent().FullName(), m.Name()), &emptypb.Empty{},
					&emptypb.Empty{})
				if s := status.Convert(err); s.Code() != codes.Unauthenticated || s.Message() != "not seated" {
					t.Errorf("%s with %.20q: %v", m.FullName(), seat, err)
				}
			}
		}
	}
	if closed < 40 || len(c.Facts("")) != before {
		t.Fatalf("called %d doors, and the record went from %d facts to %d", closed, before, len(c.Facts("")))
	}
}

func TestEveryDoorIsServedAndDescribed(t *testing.T) {
	t.Parallel()
	n := harness.NewCell(t, 1).Nodes[0]
	paths := n.Expect(200, `"openapi": "3.0`, "GET /openapi.json", "", "Authorization", "").JSON["paths"].(map[string]any)

	reflection := harness.Must(reflectionv1.NewServerReflectionClient(dialGRPC(n)).ServerReflectionInfo(t.Context()))
	harness.Check(t, reflection.Send(&reflectionv1.ServerReflectionRequest{
		MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{},
	}))
	services := harness.Must(reflection.Recv()).String()

	for _, m := range harness.EveryMethod() {
		harness.WantWords(t, services, string(m.Parent().FullName()))
		verb, path := harness.Route(m)
		if described, _ := paths[path].(map[string]any); described[strings.ToLower(verb)] == nil {
			t.Errorf("%s %s is not in the REST description", verb, path)
		}
		if m.Name() == "Feed" {
			continue
		}
		if a := n.Rest(restLine(m), ""); a.Status >= 500 || a.Status == 405 ||
			strings.Contains(a.Body, "no such door") {
			t.Errorf("%s: %s", restLine(m), a)
		}
	}
	page := n.Expect(200, "Cellward", "GET /", "", "Authorization", "")
	harness.WantWords(t, page.Header["Content-Security-Policy"], "default-src 'self'; frame-ancestors 'none'")
}

func TestNoHeaderSaysWhoIsCalling(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	for _, n := range c.Nodes {
		forged := []string{
			"Grpc-Metadata-Authorization", "Bearer " + c.Seat, "X-Forwarded-User", "ada", "Grpc-Metadata-Subject",
			"ada", "Cellward-Waited", "1h",
		}
		n.Expect(401, "not seated", "POST /v1/asks", `{"text": "echo, hi"}`, append(forged, "Authorization", "")...)
		n.Expect(401, "not seated", "GET /v1/cell?access_token="+c.Seat, "", "Authorization", "")
		a := n.Expect(200, `"status":"replied"`, "POST /v1/asks", `{"text": "echo, hi", "wait": "20s"}`, forged...)
		if a.JSON["asked_by"] != "owner" {
			t.Errorf("asked by %v", a.JSON["asked_by"])
		}
	}
}

func TestBadRequestsAreNamedAndStoreNothing(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	done := c.AskAndWait("echo, hi")
	before := settledFacts(c)
	_, followers := c.Roles()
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
		n.Expect(bad.status, bad.words, "POST /v1/asks", bad.body)
	}
	n.Expect(400, `put "wait" in the JSON body`, "POST /v1/asks?wait=1s", `{"text": "hi"}`)
	n.Expect(400, "Idempotency-Key", "POST /v1/asks", `{"text": "hi"}`, "Idempotency-Key", strings.Repeat("k", 256))
	n.Expect(400, `unknown field "state"`, "GET /v1/asks?state=parked", "")
	n.Expect(400, `status "done" is not one of`, "GET /v1/asks?status=done", "")
	n.Expect(400, "page_size", "GET /v1/asks?page_size=-1", "")
	n.Expect(400, "page_size", "GET /v1/asks?page_size=many", "")
	n.Expect(400, "page_token", "GET /v1/asks?page_token=AAAAAAAAAAAAAAAA", "")
	n.Expect(400, "wait", "GET /v1/asks/"+done.Id+"?wait=soon", "")
	n.Expect(400, "seq", "GET /v1/facts/first", "")
	n.Expect(400, "Last-Event-ID", "GET /v1/feed", "", "Last-Event-ID", "x")
	n.Expect(404, "no ask", "GET /v1/asks/none", "")
	n.Expect(404, "no fact 0", "GET /v1/facts/0", "")
	n.Expect(404, "no peer", "POST /v1/peers/two:cut", "")
	n.Expect(404, "no such door", "GET /v1/nothing", "")
	n.Expect(405, "does not take DELETE", "DELETE /v1/asks", "")
	n.Expect(409, "already ended as replied", "POST /v1/asks/"+done.Id+":stop", "")
	n.Expect(409, "the record ends at", "GET /v1/feed?after=999", "")

	later := &cellwardv1.CreateAskRequest{Text: "hi"}
	later.ProtoReflect().SetUnknown([]byte{15 << 3, 1})
	_, err := c.CreateAsk(t.Context(), later)
	harness.WantWords(t, err, "unknown field number 15")
	if after := len(c.Facts("")); after != before {
		t.Fatalf("the record went from %d facts to %d", before, after)
	}
}

func TestRequestsAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	n := harness.NewCell(t, 1).Nodes[0]
	for _, body := range []string{
		`{"text":"echo, hi","wait":"20s"}`,
		"\ufeff{\r\n\t\"text\": \"Echo: hi\\r\\n\",\r\n\t\"wait\": \"1m\"\r\n}\r\n",
		`{"text":"@echo\u00a0hi","wait":"20000ms","session":null}`,
		`{"text":"echo@ONE hi","wait":"20s","kind":"thought","scope":"u:one"}`,
	} {
		// This is the type that curl -d gives.
		n.Expect(200, `"reply":"hi"`, "POST /v1/asks", body, "Content-Type", "application/x-www-form-urlencoded")
	}
	longest := strings.Repeat("é", 128<<10-3)
	if a := n.Cell.AskAndWait("echo, " + longest); a.Reply != longest {
		t.Fatalf("an ask at the limit came back as %d bytes", len(a.Reply))
	}
}

func TestShapesAreWhole(t *testing.T) {
	t.Parallel()
	one, _ := harness.NewPair(t, 1)
	n := one.Nodes[0]
	has := func(object any, fields string) {
		t.Helper()
		for field := range strings.FieldsSeq(fields) {
			if _, ok := object.(map[string]any)[field]; !ok {
				t.Errorf("%v has no %s", slices.Sorted(maps.Keys(object.(map[string]any))), field)
			}
		}
	}
	first := func(list any) any { return list.([]any)[0] }
	one.Cut("two")
	a := n.Expect(200, `"status":"parked"`, "POST /v1/asks", `{"text": "echo@two, hi", "wait": "20s"}`).JSON
	has(a, "id text kind status target reply asked_by served_by marker parent hold_id journey asked_at replied_at")
	has(first(a["journey"]), "at words")
	harness.Must(time.Parse(time.RFC3339, a["asked_at"].(string)))

	c := n.Expect(200, `"epoch":"1"`, "GET /v1/cell", "").JSON // 64-bit numbers are strings
	has(c, "name did scope mode epoch leader nodes peers")
	has(first(c["nodes"]), "name http voter")
	has(first(c["peers"]), "name did state")
	has(first(n.Rest("GET /v1/bodies", "").JSON["bodies"]), "name did scope rung")
	has(n.Rest("GET /v1/asks", "").JSON, "asks next_page_token")
	n.Expect(200, `"seq":"1","kind":"cell.founded"`, "GET /v1/facts/1", "")
	n.Expect(200, `{"kind":"thought","target":"librarian@two","cell":"two","words":"hi"}`, "POST /v1/asks:read",
		`{"text": "Librarian@Two: hi"}`)
	n.Expect(200, `{"kind":"thought","target":"librarian","cell":"","words":"hello, world"}`, "POST /v1/asks:read",
		`{"text": "hello, world"}`)
	if got := len(one.Asks("")); got != 1 {
		t.Fatalf("reading stored something: there are %d asks", got)
	}
}

func TestListsPageNewestFirst(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 1)
	var want []string
	for i := range 105 {
		want = append([]string{c.AskAndWait(fmt.Sprint("echo, ", i)).Id}, want...)
	}
	if page := harness.Must(c.ListAsks(t.Context(), &cellwardv1.ListAsksRequest{})); len(page.Asks) != 100 ||
		page.NextPageToken == "" {
		t.Fatalf("the default page has %d", len(page.Asks))
	}
	for _, filter := range []string{"", "replied"} {
		var got []string
		req := &cellwardv1.ListAsksRequest{Status: filter, PageSize: 7}
		for pages := 1; ; pages++ {
			page := harness.Must(c.ListAsks(t.Context(), req))
			for _, a := range page.Asks {
				got = append(got, a.Id)
			}
			req.PageToken = page.NextPageToken
			if req.PageToken == "" {
				if pages != 15 || !slices.Equal(got, want) {
					t.Fatalf("%d pages gave %v, want %v", pages, got, want)
				}
				break
			}
		}
	}
	if waiting := c.Asks("waiting"); len(waiting) != 0 {
		t.Fatalf("%d asks are listed under a status that they have left", len(waiting))
	}
}

func TestTheOriginIsClosed(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	n.Door.PublicURL = "https://Cell.Example.com:443/"
	c.Found()
	for _, foreign := range [][]string{
		{"Origin", "https://elsewhere.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Origin", "http://cell.example.com"}, {"Origin", "https://cell.example.com.elsewhere.example"},
		{"Host", "rebound.example"}, {"Host", "rebound.example", "Origin", "http://rebound.example"},
	} {
		for _, line := range []string{"POST /v1/asks", "OPTIONS /v1/asks", "GET /", "GET /v1/feed"} {
			a := n.Rest(line, `{"text": "hi"}`, foreign...)
			if a.Status != 403 || a.Body != `{"error": "not confirmed"}`+"\n" ||
				a.Header["Access-Control-Allow-Origin"] != nil {
				t.Errorf("%s with %v: %s", line, foreign, a)
			}
		}
	}
	for _, own := range [][]string{
		{"Origin", "http://" + n.HTTP}, {"Origin", "https://cell.example.com"},
		{"Host", "cell.example.com", "Origin", "https://cell.example.com"}, {
			"Host", "localhost:1", "Origin", "http://localhost:1",
		},
	} {
		n.Expect(200, "", "GET /v1/cell", "", own...)
	}
	n.Expect(200, "ok", "GET /healthz", "", "Host", "a-load-balancer")
}

func TestTheCeilingIsForEachCaller(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 1)
	n := c.Nodes[0]
	n.Door.KnockRate = 2
	c.Found()
	passed := 0
	var refused harness.Answer
	harness.Eventually(t, "the ceiling is reached", func() bool {
		refused = n.Rest("GET /v1/cell", "", "X-Forwarded-For", fmt.Sprint("192.0.2.", passed))
		passed++
		return refused.Status == 429
	})
	if passed <= 6 || refused.Header.Get("Retry-After") == "" {
		t.Fatalf("request %d was refused, with %v", passed, refused.Header)
	}
	n.Expect(200, "", "GET /openapi.json", "") // an open door counts by address
	for range 20 {
		n.Expect(200, "", "GET /readyz", "")
	}
	if a := c.AskAndWait("echo, patience"); a.Reply != "patience" { // the client waits and tries again
		t.Fatal(a)
	}
}

func TestAKeyGivesTheSameAskOnAnyNodeThroughAFailover(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	const body = `{"text": "librarian, remember that it was paid"}`
	ids := make(chan any, 9)
	var calls sync.WaitGroup
	for i := range cap(ids) {
		calls.Go(func() {
			ids <- c.Nodes[i%3].Expect(200, "", "POST /v1/asks", body, "Idempotency-Key", "pay-1").JSON["id"]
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
	leader, followers := c.Roles()
	leader.Close()
	followers[0].Expect(200, id.(string), "POST /v1/asks", "{\n  \"text\":\"librarian, remember that it was paid\"}",
		"Idempotency-Key", "pay-1")
	followers[1].Expect(409, "another request", "POST /v1/asks", `{"text": "echo, other"}`, "Idempotency-Key", "pay-1")
	followers[1].Expect(409, "another request", "POST /v1/asks/"+id.(string)+":stop", "", "Idempotency-Key", "pay-1")
	again := harness.Must(c.CreateAsk(client.WithKey(t.Context(), "pay-1"),
		&cellwardv1.CreateAskRequest{Text: "librarian, remember that it was paid"}))
	c.Ended(again)
	if again.Id != id || len(c.Asks("")) != 1 || len(c.Facts("note.kept")) != 1 {
		t.Fatalf("there are %d asks and %d notes", len(c.Asks("")), len(c.Facts("note.kept")))
	}
}

// The write commits, the leader is lost before it can say so, and the first door tries again.
func TestACallWithNoKeyIsNotDoubledByAFailover(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	leader, followers := c.Roles()
	feed := followers[1].Feed()
	leader.Stall()
	answered := make(chan harness.Answer)
	go func() { answered <- followers[0].Rest("POST /v1/asks", `{"text": "echo, once", "wait": "20s"}`) }()
	for notice := feed.Next(); notice.Kind != "ask.asked"; {
		notice = feed.Next()
	}
	leader.Node.Leave(t.Context())
	harness.WantWords(t, <-answered, `"reply":"once"`)
	leader.Release()
	if asks := c.Asks(""); len(asks) != 1 {
		t.Fatalf("there are %d asks", len(asks))
	}
}

func TestALeaderThatIsStoppedFinishesItsRunningCalls(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	leader, followers := c.Roles()
	feed := followers[0].Feed()
	leader.Stall() // so that the call is still running when the node is told to stop
	answered := make(chan harness.Answer, 1)
	go func() { answered <- leader.Rest("POST /v1/asks", `{"text": "echo, finished", "wait": "20s"}`) }()
	for notice := feed.Next(); notice.Kind != "ask.asked"; {
		notice = feed.Next()
	}
	leader.Node.Leave(t.Context())
	leader.Expect(503, "shutting down", "GET /readyz", "")
	leader.Server.Shutdown(t.Context())
	harness.WantWords(t, <-answered, `"reply":"finished"`)
	if heir, _ := c.Roles(); heir == leader {
		t.Fatal("it did not hand over")
	}
}

func TestWithoutAQuorumTheDoorSaysSo(t *testing.T) {
	t.Parallel()
	c := harness.PlanCell(t, "one", 3)
	c.Nodes[0].Open()
	c.Nodes[0].Expect(200, "ok", "GET /healthz", "")
	c.Nodes[0].Expect(503, "waiting to join", "GET /readyz", "")
	c.Nodes[0].Close()
	c.Found()
	leader, followers := c.Roles()
	followers[0].Close()
	followers[1].Close()
	for _, line := range []string{"POST /v1/asks", "GET /v1/cell", "GET /v1/feed"} {
		if a := leader.Expect(503, "no leader", line, `{"text": "echo, hi"}`); a.Header.Get("Retry-After") == "" {
			t.Errorf("%s has no Retry-After", line)
		}
	}
	leader.Expect(503, "no leader", "GET /readyz", "")
	leader.Expect(401, "not seated", "GET /v1/cell", "", "Authorization", "Bearer nonsense")
	followers[0].Open()
	c.AwaitReady()
	if a := c.AskAndWait("echo, back"); a.Reply != "back" {
		t.Fatal(a)
	}
}
