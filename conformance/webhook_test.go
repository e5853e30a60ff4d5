package conformance

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestTheWebhookIsToldUntilItAnswers(t *testing.T) {
	t.Parallel()
	c := newCell(t, 3)
	signer := c.status().Did
	var status atomic.Int32
	status.Store(http.StatusTemporaryRedirect)
	told := make(chan fields, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature, _ := base64.StdEncoding.DecodeString(r.Header.Get("Cellward-Signature"))
		var notice struct{ Hold fields }
		if json.Unmarshal(body, &notice) != nil || r.URL.Path != "/hook" || !signedBy(signer, "cellward/webhook/v1\n"+string(body), signature) {
			t.Errorf("%s was sent %s, signed %x", r.URL, body, signature)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
		told <- notice.Hold
	}))
	t.Cleanup(hook.Close)
	leader, followers := c.roles()
	owner := c.owner().at(followers[0])
	owner.expect(400, "http://", "POST /v1/webhook", fields{"url": "hook"})
	owner.expect(400, "password", "POST /v1/webhook", fields{"url": strings.Replace(hook.URL, "//", "//ada:secret@", 1)})
	owner.yes(owner.do("POST /v1/webhook", fields{"url": hook.URL + "/hook"}).text("id"), "", "confirmed")
	webhook := func() *cellwardv1.Webhook { return must(c.GetWebhook(t.Context(), &cellwardv1.GetWebhookRequest{})) }

	h := owner.hold(owner.held("open floor ops"))
	select {
	case first := <-told:
		c.want("the notice", list(first["id"], first["digest"], first["words"]), "["+h.Id+" "+h.Digest+" "+h.Words+"]")
	case <-time.After(patience):
		t.Fatal("the webhook was never told")
	}
	eventually(t, "the redirect counts as a failure", func() bool { return strings.Contains(webhook().Error, "307") })
	leader.close()
	status.Store(http.StatusNoContent)
	eventually(t, "the next leader tells it", func() bool { w := webhook(); return w.Owed == 0 && w.Error == "" })
	if announced := c.subjects("hold.announced", "holds/"+h.Id); len(announced) != 1 || announced[0]["tries"].(float64) < 2 {
		t.Errorf("the record has %v", announced)
	}
}

func TestAWebhookThatIsASecretIsKeptByName(t *testing.T) {
	var calls atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(hook.Close)
	t.Setenv("TEST_HOOK", hook.URL+"/xyzzy")
	c := newCell(t, 1)
	owner := c.owner()
	owner.yes(owner.do("POST /v1/webhook", fields{"url_env": "TEST_HOOK"}).text("id"), "", "confirmed")
	owner.held("open floor ops")
	eventually(t, "it is told", func() bool {
		shown := owner.do("GET /v1/webhook", nil).body
		if strings.Contains(shown+owner.do("GET /v1/backup", nil).body, "xyzzy") {
			t.Fatalf("the URL is in the store: %s", shown)
		}
		return len(c.facts("hold.announced")) == 1
	})
}
