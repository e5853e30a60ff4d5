package scenario

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/cellward/cellward/conformance/scripted"
)

const (
	providerAddress = "localhost:9000"
	pageURL         = "https://cell.test"
)

func (r *runner) directProvider(command string) {
	switch verb, rest := cut(command); verb {
	case "has":
		name, groups := cut(rest)
		r.provider.Put(name, name, strings.Fields(groups)...)
	case "removes":
		r.provider.Remove(rest)
	case "fails", "answers":
		r.provider.Behave(scripted.Quirks{Down: verb == "fails"})
	default:
		r.failf("there is no such command; see the package's comment")
	}
}

// signIn takes someone to the provider and back, as a browser would.
func (r *runner) signIn(p *person) answer {
	begun := r.call(&person{}, "POST", "/v1/sign-in:begin", object{"redirect_uri": pageURL + "/"})
	if begun.status != http.StatusOK {
		return begun
	}
	req, err := http.NewRequest(http.MethodGet, text(begun.json, "url")+"&as="+p.name, nil)
	r.check(err)
	res, err := r.node.client.RoundTrip(req)
	r.check(err)
	defer res.Body.Close()
	back, err := url.Parse(res.Header.Get("Location"))
	r.check(err)
	a := r.call(&person{}, "POST", "/v1/seats:provider", object{
		"ticket": text(begun.json, "ticket"), "state": back.Query().Get("state"), "code": back.Query().Get("code"),
	})
	if a.status == http.StatusOK {
		r.seat(p, a)
	}
	return a
}
