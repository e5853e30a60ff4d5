package ops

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

	"github.com/cellward/cellward/conformance/harness"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func TestTheWebhookIsToldUntilItAnswers(t *testing.T) {
	t.Parallel()
	c := harness.NewCell(t, 3)
	signer := c.Status().Did
	var status atomic.Int32
	status.Store(http.StatusTemporaryRedirect)
	told := make(chan harness.Fields, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature, _ := base64.StdEncoding.DecodeString(r.Header.Get("Cellward-Signature"))
		var notice struct{ Hold harness.Fields }
		if json.Unmarshal(body, &notice) != nil || r.URL.Path != "/hook" ||
			!signedBy(signer, "cellward/webhook/v1\n"+string(body), signature) {
			t.Errorf("%s was sent %s, signed %x", r.URL, body, signature)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
		told <- notice.Hold
	}))
	t.Cleanup(hook.Close)
	leader, followers := c.Roles()
	owner := c.Owner().At(followers[0])
	owner.Expect(400, "http://", "POST /v1/webhook", harness.Fields{"url": "hook"})
	owner.Expect(400, "password", "POST /v1/webhook",
		harness.Fields{"url": strings.Replace(hook.URL, "//", "//ada:secret@", 1)})
	owner.Yes(owner.Do("POST /v1/webhook", harness.Fields{"url": hook.URL + "/hook"}).Text("id"), "", "confirmed")
	webhook := func() *cellwardv1.Webhook {
		return harness.Must(c.GetWebhook(t.Context(), &cellwardv1.GetWebhookRequest{}))
	}

	h := owner.Hold(owner.Held("open floor ops"))
	select {
	case first := <-told:
		c.Want("the notice", harness.List(first["id"], first["digest"], first["words"]),
			"["+h.Id+" "+h.Digest+" "+h.Words+"]")
	case <-time.After(harness.Patience):
		t.Fatal("the webhook was never told")
	}
	harness.Eventually(t, "the redirect counts as a failure", func() bool {
		return strings.Contains(webhook().Error, "307")
	})
	leader.Close()
	status.Store(http.StatusNoContent)
	harness.Eventually(t, "the next leader tells it", func() bool {
		w := webhook()
		return w.Owed == 0 && w.Error == ""
	})
	if announced := c.Subjects("hold.announced", "holds/"+h.Id); len(announced) != 1 ||
		announced[0]["tries"].(float64) < 2 {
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
	c := harness.NewCell(t, 1)
	owner := c.Owner()
	owner.Yes(owner.Do("POST /v1/webhook", harness.Fields{"url_env": "TEST_HOOK"}).Text("id"), "", "confirmed")
	owner.Held("open floor ops")
	harness.Eventually(t, "it is told", func() bool {
		shown := owner.Do("GET /v1/webhook", nil).Body
		if strings.Contains(shown+c.Stored(), "xyzzy") {
			t.Fatalf("the URL is in the store: %s", shown)
		}
		return len(c.Facts("hold.announced")) == 1
	})
}
