package cli

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// pageAt returns the address of the page at a door. Loopback goes by its name, since no passkey works at an IP address.
func pageAt(door, fragment string) string {
	if !strings.Contains(door, "://") {
		door = "http://" + door
	}
	if u, err := url.Parse(door); err == nil && net.ParseIP(u.Hostname()).IsLoopback() {
		u.Host = strings.TrimSuffix("localhost:"+u.Port(), ":")
		door = u.String()
	}
	return strings.TrimRight(door, "/") + "/#" + fragment
}

// loginInBrowser has the person take a seat on the page, by whatever means. The page then makes a link that
// only this process can follow, and sends its code to this machine's loopback, as RFC 8252 has it.
func loginInBrowser(cmd *cobra.Command, at SavedCell) (*cellwardv1.IssuedSeat, error) {
	c, err := dial(at, "")
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if _, err := c.GetSignInOffer(cmd.Context(), &cellwardv1.GetSignInOfferRequest{}); err != nil {
		return nil, err // before a person is sent to a door that does not answer
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	verifier := oauth2.GenerateVerifier()
	challenge := oauth2.S256ChallengeFromVerifier(verifier)
	page := pageAt(c.CurrentURL(), fmt.Sprintf("/terminal/%d.%s", listener.Addr().(*net.TCPAddr).Port, challenge))
	fmt.Fprintf(cmd.ErrOrStderr(), "Open this in a browser:\n%s\n"+
		"If that is on another machine, paste here the code that it shows.\n", terminal.OneLine(page))

	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	pasted := make(chan string, 1)
	go func() {
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			if code := strings.TrimSpace(lines.Text()); code != "" {
				pasted <- code
				stop()
				return
			}
		}
	}()
	back, err := awaitBrowser(ctx, listener, "?state="+challenge)
	code := back.Get("code")
	if len(pasted) > 0 {
		code = <-pasted
	} else if err != nil {
		return nil, err
	}
	return c.ClaimLinkedSeat(cmd.Context(), &cellwardv1.ClaimLinkedSeatRequest{Code: code, Verifier: verifier})
}
