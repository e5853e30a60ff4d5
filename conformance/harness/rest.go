package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// An Answer is what a REST door answered.
type Answer struct {
	Status int
	Header http.Header
	Body   string
	JSON   map[string]any
}

func (a Answer) String() string { return http.StatusText(a.Status) + ": " + a.Body }

// PlainHTTP keeps no connection open, so a node that is closed leaves nothing behind.
var PlainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: Patience}

// Request returns a REST request with the owner's seat. headers are names and
// values in turn; an empty value removes the header.
func (n *Node) Request(line, body string, headers ...string) *http.Request {
	verb, path, _ := strings.Cut(line, " ")
	req := Must(http.NewRequestWithContext(n.Cell.T.Context(), verb, "http://"+n.HTTP+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+n.Cell.Seat)
	for i := 0; i < len(headers); i += 2 {
		switch name, value := headers[i], headers[i+1]; {
		case name == "Host":
			req.Host = value
		case value == "":
			req.Header.Del(name)
		default:
			req.Header.Set(name, value)
		}
	}
	return req
}

// Rest makes a Request, and returns the whole answer.
func (n *Node) Rest(line, body string, headers ...string) Answer {
	n.Cell.T.Helper()
	response, err := PlainHTTP.Do(n.Request(line, body, headers...))
	Check(n.Cell.T, err)
	defer response.Body.Close()
	a := Answer{Status: response.StatusCode, Header: response.Header, Body: string(Must(io.ReadAll(response.Body)))}
	_ = json.Unmarshal([]byte(a.Body), &a.JSON)
	return a
}

// Expect makes a request and checks its status, and that an error is one line of words.
func (n *Node) Expect(status int, words, line, body string, headers ...string) Answer {
	t := n.Cell.T
	t.Helper()
	a := n.Rest(line, body, headers...)
	said := a.Body
	if status >= 400 {
		said, _ = a.JSON["error"].(string)
		if len(a.JSON) != 1 || said == "" {
			t.Errorf("%s: the error is not {\"error\": words}: %s", line, a.Body)
		}
	}
	if a.Status != status || !strings.Contains(said, words) {
		t.Errorf("%s %.80s %v: got %.300s, want %d and %q", line, body, headers, a, status, words)
	}
	return a
}
