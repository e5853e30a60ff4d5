package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const loginPatience = 10 * time.Minute

func newServerLogin() *cobra.Command {
	var port uint16
	cmd := withSession(&cobra.Command{
		Use: "login NAME", Short: "Log the cell in to a server that wants OAuth, with a browser on this machine",
		Args: command.Takes(aServer),
	}, func(ctx context.Context, s Session, args []string) error {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return err
		}
		defer listener.Close()
		begun, err := s.LoginServer(ctx, &cellwardv1.LoginServerRequest{
			Name: args[0], RedirectUrl: fmt.Sprint("http://", listener.Addr(), "/callback"),
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(s.Cmd.ErrOrStderr(), "Open this in a browser:\n%s\n", terminal.OneLine(begun.Url))
		back, err := awaitBrowser(ctx, listener, begun.Url)
		if err != nil {
			return err
		}
		done, err := s.FinishServerLogin(ctx, &cellwardv1.FinishServerLoginRequest{
			State: back.Get("state"), Code: back.Get("code"), Iss: back.Get("iss"),
		})
		if err != nil {
			return err
		}
		return s.Say(done, "The cell is logged in to server %s.", done.Server)
	})
	cmd.Flags().Uint16Var(&port, "port", 0, "the port of http://127.0.0.1:PORT/callback, for a client that is registered")
	return cmd
}

// awaitBrowser returns the parameters with which the browser comes back from the page that it was sent to.
func awaitBrowser(ctx context.Context, listener net.Listener, sentTo string) (url.Values, error) {
	sent, err := url.Parse(sentTo)
	if err != nil {
		return nil, err
	}
	arrived := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != sent.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this tab, and go back to the terminal.")
		select {
		case arrived <- r.URL.Query():
		default:
		}
	})
	go func() { _ = server.Serve(listener) }() // It ends with the listener.
	select {
	case back := <-arrived:
		if refusal := back.Get("error"); refusal != "" {
			return nil, fmt.Errorf("the issuer refused: %s", terminal.OneLine(refusal+" "+back.Get("error_description")))
		}
		return back, nil
	case <-time.After(loginPatience):
		return nil, errors.New("the browser did not come back in ten minutes")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
