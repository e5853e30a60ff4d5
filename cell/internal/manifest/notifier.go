package manifest

import (
	"net/mail"
	"net/url"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

// The kinds of notifier.
const (
	Slack       = "slack"
	Teams       = "teams"
	Mail        = "mail"
	SignedPosts = "webhook"
)

// A Notifier tells people of holds.
type Notifier struct {
	Name   string `json:"name,omitempty"`
	Kind   string `json:"kind,omitempty"`
	URL    string `json:"url,omitempty"`
	URLEnv string `json:"url_env,omitempty"`

	// Which holds it is told of, and when. One that is empty rules out nothing.
	Scope    string   `json:"scope,omitempty"`
	Policies []string `json:"policies,omitempty"`
	Events   []string `json:"events,omitempty"`

	Arguments bool `json:"arguments,omitempty"`

	// These are for Mail.
	From        string   `json:"from,omitempty"`
	To          []string `json:"to,omitempty"`
	Username    string   `json:"username,omitempty"`
	PasswordEnv string   `json:"password_env,omitempty"`
}

// Address returns where the notices go.
func (n Notifier) Address() secrets.Address { return secrets.Address{URL: n.URL, Variable: n.URLEnv} }

func (c checker) notifier(path string, n *Notifier) string {
	c.name(path+".name", n.Name)
	c.oneOf(path+".kind", n.Kind, Slack, Teams, Mail, SignedPosts)
	c.scope(path+".scope", &n.Scope)
	c.each(path+".policies", n.Policies, c.name)
	c.each(path+".events", n.Events, func(at, event string) {
		c.oneOf(at, event, "opened", "expiring", "decided", "unknown")
	})
	if n.Kind == Mail {
		c.mail(path, n)
		return n.Name
	}
	c.address(path+".url", n.Address())
	switch {
	case n.URL == "" && n.URLEnv == "":
		c.fault(path, "give url or url_env")
	case n.Kind == Teams && strings.Contains(n.URL, ".webhook.office.com/"):
		c.fault(path+".url", "%s", secrets.SecretInURL("url_env"))
	case n.From+n.Username+n.PasswordEnv != "" || n.To != nil:
		c.fault(path, "from, to, username and password_env are for mail")
	}
	return n.Name
}

func (c checker) mail(path string, n *Notifier) {
	u, err := url.Parse(n.URL)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || u.User != nil ||
		strings.Trim(u.RequestURI(), "/") != "" || n.URLEnv != "" {
		c.fault(path+".url", "write smtp://HOST:PORT, or smtps://HOST:PORT for TLS from the start; "+
			"a login goes in username and password_env")
	}
	mailbox := func(at, text string) {
		if _, err := mail.ParseAddress(text); err != nil {
			c.fault(at, "write one address, such as finance@example.com")
		}
	}
	mailbox(path+".from", n.From)
	c.each(path+".to", n.To, mailbox)
	if len(n.To) == 0 || len(n.To) > maxRecipients {
		c.fault(path+".to", "list 1 to %d addresses", maxRecipients)
	}
	c.optional(path+".password_env", n.PasswordEnv, c.variable)
	if (n.Username == "") != (n.PasswordEnv == "") {
		c.fault(path, "give username and password_env together")
	}
}
