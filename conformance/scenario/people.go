package scenario

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/otp/hotp"
	"go.yaml.in/yaml/v4"
)

// A person is whoever calls a door: someone enrolled, a token's bearer or a stranger.
type person struct {
	name, seat string
	app        *authenticator
}

func (r *runner) person(name string) *person {
	if r.people[name] == nil {
		r.people[name] = &person{name: name, app: &authenticator{}}
	}
	return r.people[name]
}

// act runs a command that begins with someone's name.
func (r *runner) act(p *person, command, wanted string) []string {
	verb, rest := cut(command)
	switch verb {
	case "says":
		a := r.say(p, rest)
		if wanted != "" {
			a = r.served(p, a)
		}
		return r.show(a, wanted)
	case "enacts":
		a := r.served(p, r.say(p, rest))
		if text(a.json, "hold_id") == "" {
			r.failf("it does not hold: %s", a.body)
		}
		return r.show(r.call(p, "POST", "/v1/holds/"+text(a.json, "hold_id")+":confirm", nil), wanted)
	case "confirms", "cancels", "resolves":
		hold, body := cut(rest)
		return r.show(r.call(p, "POST", "/v1/holds/"+hold+":"+strings.TrimSuffix(verb, "s"), r.body(body)), wanted)
	case "applies":
		return r.apply(p, r.body(rest), wanted)
	case "logs":
		return r.show(r.logIn(p, r.body(strings.TrimPrefix(rest, "in"))), wanted)
	case "signs":
		return r.show(r.signIn(p), wanted)
	case "GET":
		return r.show(r.call(p, verb, rest, nil, r.step.input...), wanted)
	case "POST":
		path, body := cut(rest)
		return r.show(r.call(p, verb, path, r.body(body), r.step.input...), wanted)
	}
	r.failf("there is no such command; see the package's comment")
	return nil
}

// call calls a door, and gives any authenticator in the answer to the person whom it is for.
func (r *runner) call(p *person, method, path string, body object, headers ...string) answer {
	if words := text(body, "text"); words != "" {
		r.said = words
	}
	a, err := r.node.call(p.seat, method, path, body, headers...)
	r.check(err)
	if uri := text(a.json, "otpauth_uri"); uri != "" {
		parsed, err := url.Parse(uri)
		r.check(err)
		r.person(text(a.json, "name")).app = &authenticator{secret: parsed.Query().Get("secret")}
	}
	return a
}

func (r *runner) body(flow string) object {
	body := object{}
	if strings.TrimSpace(flow) != "" {
		r.check(yaml.Unmarshal([]byte(flow), &body))
	}
	return body
}

func (r *runner) say(p *person, words string) answer {
	if strings.HasPrefix(words, `"`) {
		var err error
		words, err = strconv.Unquote(words)
		r.check(err)
	}
	return r.call(p, "POST", "/v1/asks", object{"text": words})
}

// served returns an ask that was just filed, once the cell has done what it can for it.
func (r *runner) served(p *person, filed answer) answer {
	if filed.status != http.StatusOK {
		return filed
	}
	pass(stepTime / 2)
	return r.call(p, "GET", "/v1/asks/"+text(filed.json, "id"), nil)
}

func (r *runner) apply(p *person, body object, wanted string) []string {
	if body["manifest"] == nil {
		body["manifest"] = r.input()
	}
	a := r.call(p, "POST", "/v1/manifest:apply", body)
	if a.status != http.StatusOK || wanted != "" {
		return r.show(a, wanted)
	}
	return r.show(a, "changes: class ref")
}

func (r *runner) enrol(words string) (refusals []string) {
	names, scope, _ := strings.Cut(words, " at ")
	for name := range strings.FieldsSeq(names) {
		a := r.call(r.person("owner"), "POST", "/v1/people", object{"name": name, "scope": scope})
		if a.status == http.StatusOK {
			a = r.logIn(r.person(name), nil)
		}
		refusals = append(refusals, r.show(a, "")...)
	}
	return refusals
}

func (r *runner) logIn(p *person, given object) answer {
	body := object{"person": p.name}
	maps.Copy(body, given)
	if body["code"] == nil {
		body["code"] = p.app.next()
	}
	a := r.call(&person{}, "POST", "/v1/seats", body)
	if a.status == http.StatusOK {
		r.seat(p, a)
	}
	return a
}

// seat gives someone the seat in an answer.
func (r *runner) seat(p *person, issued answer) {
	p.seat = text(issued.json, "token")
	r.names.set(text(issued.json, "id"), p.name+".seat")
}

const codeStep = 30 // seconds

// An authenticator gives each code once.
type authenticator struct {
	secret string
	last   int64 // the step of the last code
}

func (a *authenticator) at(step int64) string {
	code, _ := hotp.GenerateCode(a.secret, uint64(step)) // the secret is the cell's own base32
	return code
}

// next returns a code that the cell will take: of this step or the next, for which it may have to wait.
func (a *authenticator) next() string {
	a.last = max(a.last+1, time.Now().Unix()/codeStep)
	time.Sleep(time.Until(time.Unix((a.last-1)*codeStep, 0)))
	return a.at(a.last)
}

// wrong returns a code of no step near now.
func (a *authenticator) wrong() string {
	step := time.Now().Unix() / codeStep
	near := []string{a.at(step - 1), a.at(step), a.at(step + 1)}
	for n := 0; ; n++ {
		if code := fmt.Sprintf("%06d", n); !slices.Contains(near, code) {
			return code
		}
	}
}
