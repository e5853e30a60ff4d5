package consent

import (
	"net/url"
	"strings"
	"testing"
)

func TestWhereACodeMayBeSent(t *testing.T) {
	for redirect, want := range map[string]bool{
		"https://agent.example/back?x=1": true, "http://localhost:8123/back": true, "http://[::1]/back": true,
		"cursor://app/back": true, "com.example.app:/back": true,

		"http://agent.example/back": false, "http://localhost.example/": false, "https:///back": false,
		"https://a@agent.example/": false, "https://agent.example/#x": false, `https://agent.example\@b/`: false,
		"JavaScript:alert(1)": false, "\x01javascript:alert(1)": false, "java\nscript:alert(1)": false,
		"data:text/html,x": false, "/back": false, "//agent.example/": false, "": false,
	} {
		if got := (client{Redirects: []string{redirect}}).check() == nil; got != want {
			t.Errorf("%q is taken: %t", redirect, got)
		}
	}
}

func FuzzAnAnswerGoesOnlyToASafePlaceWithItsState(f *testing.F) {
	const issuer = "https://cell.example"
	f.Add("https://agent.example/back?x=1", "a&code=b#", "")
	f.Add("http://127.0.0.1/back", "", "&state=twice")
	f.Add("javascript:alert(1)", "s", "%")
	f.Fuzz(func(t *testing.T, redirect, state, more string) {
		query := url.Values{
			"client_id": {client{Redirects: []string{redirect}}.id()}, "redirect_uri": {redirect}, "state": {state},
			"response_type": {"code"}, "resource": {issuer + "/mcp/desk"},
			"code_challenge_method": {"S256"}, "code_challenge": {strings.Repeat("a", 43)},
		}
		r, err := readRequest(query.Encode()+"&"+more, issuer)
		if err != nil {
			return
		}
		answer, err := url.Parse(r.answer("code", "c"))
		if err != nil || answer.Scheme == "javascript" || answer.Fragment != "" ||
			state != "" && !strings.Contains(answer.RawQuery, "state="+url.QueryEscape(state)) {
			t.Errorf("the answer goes to %v, %v", answer, err)
		}
	})
}
