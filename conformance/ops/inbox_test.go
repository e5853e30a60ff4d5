package ops

import (
	"encoding/json"
	"errors"
	"html"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/cellward/cellward/conformance/harness"
)

// An inbox is where one notifier's notices arrive, each as the text that a person would read.
type inbox struct {
	t    *testing.T
	down atomic.Bool

	mu    sync.Mutex
	texts []string
}

func (in *inbox) take(text string, err error) error {
	switch {
	case err != nil:
		in.t.Errorf("a notice is malformed: %v", err)
		return err
	case in.down.Load():
		return errors.New("it is down")
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.texts = append(in.texts, text)
	return nil
}

func (in *inbox) all() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return strings.Join(in.texts, "\n\n")
}

// await waits for a notice that has all of some words.
func (in *inbox) await(words ...string) {
	in.t.Helper()
	harness.Eventually(in.t, "a notice says "+strings.Join(words, " and "), func() bool {
		for text := range strings.SplitSeq(in.all(), "\n\n") {
			if !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
				return true
			}
		}
		return false
	})
}

func (in *inbox) serveHTTP(read func(body []byte) (string, error)) (url string) {
	return harness.Serve(in.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || in.take(read(body)) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
}

// readSlack takes a message whose only markup is one link, within Block Kit's limits.
func readSlack(body []byte) (string, error) {
	var m struct {
		Text   string
		Blocks []struct {
			Type string
			Text struct{ Type, Text string }
		}
	}
	if json.Unmarshal(body, &m) != nil || m.Text == "" || strings.ContainsAny(m.Text, "<>") || len(m.Blocks) > 50 {
		return "", errors.New("invalid_payload")
	}
	var lines []string
	for i, block := range m.Blocks {
		text, isLink := block.Text.Text, i == len(m.Blocks)-1
		if block.Type != "section" || text == "" || utf8.RuneCountInString(text) > 3000 ||
			isLink != (block.Text.Type == "mrkdwn") || !isLink && strings.ContainsAny(text, "<>") {
			return "", errors.New("invalid_blocks")
		}
		lines = append(lines, html.UnescapeString(text))
	}
	return strings.Join(lines, "\n"), nil
}

// readTeams takes an Adaptive Card of at most 28 KB, with nothing in it that reads Markdown or submits anything.
func readTeams(body []byte) (string, error) {
	var m struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body          []struct {
					Type    string
					Inlines []struct{ Type, Text string }
				}
				Actions []struct{ Type, URL string }
			}
		}
	}
	if json.Unmarshal(body, &m) != nil || len(body) > 28_000 || m.Type != "message" || len(m.Attachments) != 1 ||
		m.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" {
		return "", errors.New("it is no message with one card")
	}
	card := m.Attachments[0].Content
	if card.Type != "AdaptiveCard" || card.Version == "" || len(card.Actions) != 1 ||
		card.Actions[0].Type != "Action.OpenUrl" {
		return "", errors.New("it is no card with one link")
	}
	var lines []string
	for _, block := range card.Body {
		if block.Type != "RichTextBlock" || block.Inlines[0].Type != "TextRun" {
			return "", errors.New("its text is not plain")
		}
		lines = append(lines, block.Inlines[0].Text)
	}
	return strings.Join(append(lines, card.Actions[0].URL), "\n"), nil
}

// serveSMTP serves mail for someone who has logged in with a password.
func (in *inbox) serveSMTP(password string) (url string) {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &mailSession{inbox: in, password: password}, nil
	}))
	server.AllowInsecureAuth = true
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	in.t.Cleanup(func() { _ = server.Close() })
	return "smtp://" + listener.Addr().String()
}

type mailSession struct {
	*inbox
	password string
	loggedIn bool
	to       []string
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s *mailSession) Reset()                 { s.to = nil }
func (*mailSession) Logout() error            { return nil }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		s.loggedIn = password == s.password
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil || !strings.HasPrefix(m.Header.Get("Content-Type"), "text/plain") || m.Header.Get("Bcc") != "" {
		return s.take("", errors.New("it is not plain mail"))
	}
	subject := harness.Must(new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject")))
	body, err := io.ReadAll(quotedprintable.NewReader(m.Body))
	lines := strings.FieldsFunc(string(body), func(r rune) bool { return r == '\r' || r == '\n' })
	return s.take(strings.Join(slices.Concat(s.to, []string{subject}, lines), "\n"), err)
}
