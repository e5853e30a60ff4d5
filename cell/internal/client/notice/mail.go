package notice

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/cellward/cellward/cell/internal/client/web"
)

// A Mailer is an SMTP server, and who is written to through it.
type Mailer struct {
	URL                string // smtp://HOST:PORT, which must offer STARTTLS unless it is on loopback, or smtps://
	Username, Password string
	From               string
	To                 []string
}

// Send mails a message as plain text.
func (to Mailer) Send(ctx context.Context, m Message) error {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(to.From), letter.To(to.To...)); err != nil {
		return err
	}
	lines := m.clipped()
	letter.Subject(lines[0])
	letter.SetMessageIDWithValue(m.ID + "@cellward.invalid")
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, strings.Join(lines[1:], "\n")+"\n\n"+linkWords+": "+m.Link+"\n")
	server, err := to.client()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return server.DialAndSendWithContext(ctx, letter)
}

func (to Mailer) client() (*mail.Client, error) {
	u, err := url.Parse(to.URL)
	if err != nil {
		return nil, err
	}
	host := u.Hostname()
	port, err := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]))
	if err != nil {
		return nil, err
	}
	trust := &tls.Config{ServerName: host, RootCAs: web.Authorities(), MinVersion: tls.VersionTLS12}
	options := []mail.Option{mail.WithTimeout(timeout), mail.WithTLSConfig(trust)}
	auth := mail.SMTPAuthAutoDiscover
	switch {
	case u.Scheme == "smtps":
		options = append(options, mail.WithSSL())
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlain
	}
	if to.Username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(to.Username), mail.WithPassword(to.Password))
	}
	return mail.NewClient(host, append(options, mail.WithPort(port))...)
}
