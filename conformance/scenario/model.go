package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cellward/cellward/conformance/scripted"
)

// A model is a scripted.Model whose answers come from a scenario's commands.
type model struct {
	server *scripted.Model

	mu       sync.Mutex
	waiting  []*request // oldest first
	calls    *scripted.Reply
	words    *scripted.Reply // these two are what it always answers, if they are set
	in, out  int64
	answered int // by those, since the last news
}

type request struct {
	scripted.Request
	reply chan scripted.Reply
	shown bool
}

func newModel() *model {
	m := &model{}
	m.server = scripted.NewModel(func(req scripted.Request) scripted.Reply {
		waiter := &request{Request: req, reply: make(chan scripted.Reply, 1)}
		m.mu.Lock()
		m.waiting = append(m.waiting, waiter)
		m.answerAsAlways()
		m.mu.Unlock()
		return <-waiter.reply
	})
	return m
}

// answer needs m.mu to be held, and so does answerAsAlways.
func (m *model) answer(req *request, reply scripted.Reply) {
	reply.TokensIn, reply.TokensOut = m.in, m.out
	req.reply <- reply
}

func (m *model) answerAsAlways() {
	m.waiting = slices.DeleteFunc(m.waiting, func(req *request) bool {
		reply := m.words
		if m.calls != nil && req.Last().Role == "user" {
			reply = m.calls
		}
		if reply != nil {
			m.answer(req, *reply)
			m.answered++
		}
		return reply != nil
	})
}

// answers counts those that were given as always, since the last news.
func (m *model) answers() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.answered
}

// hangUp ends the requests that still wait.
func (m *model) hangUp() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.words = &scripted.Reply{}
	m.answerAsAlways()
}

func (m *model) news() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Requests of one step may arrive in any order, so they are given one.
	var fresh []*request
	if first := slices.IndexFunc(m.waiting, func(req *request) bool { return !req.shown }); first >= 0 {
		fresh = m.waiting[first:]
	}
	slices.SortStableFunc(fresh, func(a, b *request) int { return strings.Compare(a.String(), b.String()) })
	var news []string
	for _, req := range fresh {
		req.shown = true
		news = append(news, req.String())
	}
	for ; m.answered > 0; m.answered-- {
		news = append(news, "the model answers as always")
	}
	return tally(news)
}

// String says what is new in a request.
func (req *request) String() string {
	var results []string
	for _, m := range slices.Backward(req.Messages) {
		if m.Role != "tool" {
			break
		}
		results = slices.Insert(results, 0, m.Text)
	}
	if len(results) == 0 {
		return "the model is asked: " + req.Asked()
	}
	return "the model is told: " + strings.Join(tally(results), " | ")
}

func (r *runner) directModel(command, wanted string) []string {
	m := r.model
	m.mu.Lock()
	defer m.mu.Unlock()
	switch verb, rest := cut(command); verb {
	case "always":
		reply := r.reply(rest)
		if len(reply.Calls) > 0 {
			m.calls = &reply
		} else {
			m.words = &reply
		}
		m.answerAsAlways()
	case "waits":
		m.calls, m.words = nil, nil
	case "uses":
		_, err := fmt.Sscan(rest, &m.in, &m.out)
		r.check(err)
	case "request":
		return r.showRequest(wanted)
	default:
		newest := len(m.waiting) - 1
		if newest < 0 {
			r.failf("no request waits for the model")
		}
		m.answer(m.waiting[newest], r.reply(command))
		m.waiting = m.waiting[:newest]
	}
	return nil
}

func (r *runner) reply(command string) (reply scripted.Reply) {
	switch verb, rest := cut(command); verb {
	case "says":
		reply.Text = strings.TrimSpace(rest + "\n" + r.input())
	case "fails":
		reply.Status, reply.Text = r.number(rest), "no"
	case "calls":
		for line := range strings.Lines(rest + "\n" + r.input()) {
			tool, arguments := cut(line)
			times := 1
			if n, err := strconv.Atoi(tool); err == nil {
				times = n
				tool, arguments = cut(arguments)
			}
			reply.Calls = append(reply.Calls, slices.Repeat([]scripted.Call{{Tool: tool, Arguments: arguments}}, times)...)
		}
	default:
		r.failf("the model cannot do that; see the package's comment")
	}
	return reply
}

func (r *runner) showRequest(wanted string) []string {
	requests := r.model.server.Requests()
	if len(requests) == 0 {
		r.failf("the model has had no request")
	}
	latest := requests[len(requests)-1]
	data, err := json.Marshal(latest)
	r.check(err)
	return r.show(answer{body: fmt.Sprint(latest.System, latest.Messages), json: decode(data)}, wanted)
}
