package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

func TestAServerThatBalksAtTheNewGreetingIsStartedAgain(t *testing.T) {
	for name, balk := range map[string]string{"exits": "exit 1", "is silent": "exec cat >/dev/null"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := `read -r line; case $line in *server/discover*) ` + balk + `;; esac; { echo "$line"; cat; } | "$0" server`
			l := open(t, shell(script))
			equal(t, call(t, l, "echo", `{"n":1}`).Text, `{"n":1}`)
			equal(t, l.session.InitializeResult().ProtocolVersion, olderGreeting)
		})
	}
}

func TestARedirectIsFollowedOnlyWithinTheOrigin(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/mcp/", newServer(t.Context())) // which redirects /mcp
	spec := serve(t, mux)
	spec.URL += "/mcp"
	equal(t, call(t, open(t, spec), "echo", `{"n":1}`).Text, `{"n":1}`)

	var reached atomic.Bool
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	_, err := Open(t.Context(), serve(t, http.RedirectHandler(other.URL+"/mcp?key=hush", http.StatusTemporaryRedirect)))
	fails(t, err, "redirects to "+other.URL+"/mcp, and only")

	_, err = Open(t.Context(), serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
	})))
	fails(t, err, "did not start a session")
	equal(t, reached.Load(), false)
}

func TestACallInASessionThatIsLostWasNotSent(t *testing.T) {
	for _, answer := range []func(http.ResponseWriter, string){
		failure(404, -32001), status(400), failureSaying(400, -32000, "Bad Request: No valid session ID provided"),
	} {
		l, count := meddleWith(t, newServer(t.Context()), "tools/call", answer)
		_, err := l.Call(t.Context(), "echo", []byte("{}"), nil)
		equal(t, errors.Is(err, ErrNotSent), true)
		equal(t, count.Load(), 1)
		fails(t, l.Err(), "no longer knows the session")
	}
}

func TestABusyServerSaysHowLongToWait(t *testing.T) {
	l, _ := meddle(t, "tools/list", func(w http.ResponseWriter, _ string) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	_, err := l.Tools(t.Context())
	busy, _ := errors.AsType[*BusyError](err)
	equal(t, busy, &BusyError{Status: 429, RetryAfter: 7 * time.Second})
	equal(t, call(t, l, "echo", "{}").IsError, false)
}
