package conformance

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

type answer struct {
	status int
	header http.Header
	body   string
	json   map[string]any
}

func (a answer) String() string { return http.StatusText(a.status) + ": " + a.body }

var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}

// request returns a REST request with the owner's seat. headers are names and
// values in turn; an empty value removes the header.
func (n *testNode) request(line, body string, headers ...string) *http.Request {
	verb, path, _ := strings.Cut(line, " ")
	req := must(http.NewRequestWithContext(n.cell.t.Context(), verb, "http://"+n.http+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+n.cell.seat)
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

func (n *testNode) rest(line, body string, headers ...string) answer {
	n.cell.t.Helper()
	response, err := plainHTTP.Do(n.request(line, body, headers...))
	check(n.cell.t, err)
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, body: string(must(io.ReadAll(response.Body)))}
	_ = json.Unmarshal([]byte(a.body), &a.json)
	return a
}

// expect makes a request and checks its status, and that an error is one line of words.
func (n *testNode) expect(status int, words, line, body string, headers ...string) answer {
	t := n.cell.t
	t.Helper()
	a := n.rest(line, body, headers...)
	said := a.body
	if status >= 400 {
		if said, _ = a.json["error"].(string); len(a.json) != 1 || said == "" {
			t.Errorf("%s: the error is not {\"error\": words}: %s", line, a.body)
		}
	}
	if a.status != status || !strings.Contains(said, words) {
		t.Errorf("%s %.80s %v: got %.300s, want %d and %q", line, body, headers, a, status, words)
	}
	return a
}
