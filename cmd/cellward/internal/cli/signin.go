package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewSignIn returns `cellward sign-in`.
func NewSignIn() *cobra.Command {
	show := withSession(&cobra.Command{
		Use: "show", Short: "Show the provider, and the redirect URIs to register with it", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		res, err := s.GetSignIn(ctx, &cellwardv1.GetSignInRequest{})
		if err != nil {
			return err
		}
		return s.Result(res, func(w io.Writer) { printSignIn(w, res) })
	})
	rm := holding(&cobra.Command{
		Use: "rm", Short: "Take the provider away, and shut out all who came by it; this is grave", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (*cellwardv1.Hold, error) {
		return s.RemoveSignIn(ctx, &cellwardv1.RemoveSignInRequest{})
	})
	return command.NewGroup("sign-in", "Let people sign in with the company's provider", show, newSignInSet(), rm)
}

func printSignIn(w io.Writer, res *cellwardv1.GetSignInResponse) {
	if res.Entry == nil {
		fmt.Fprintln(w, "No provider. Name one with `cellward sign-in set`, or under sign_in in a manifest.")
	} else {
		fmt.Fprintln(w, terminal.OneLine(res.Words))
	}
	if res.Error != "" {
		fmt.Fprintln(w, "It is failing:", terminal.OneLine(res.Error))
	}
	if len(res.RedirectUris) == 0 {
		fmt.Fprintln(w, "No browser could come back from a provider: give the nodes an https --public-url.")
		return
	}
	fmt.Fprintln(w, "Register with the provider each of these at which people open the page:")
	for _, uri := range res.RedirectUris {
		fmt.Fprintln(w, " ", terminal.OneLine(uri))
	}
}

func newSignInSet() *cobra.Command {
	var req cellwardv1.SetSignInRequest
	var groups []string
	cmd := holding(&cobra.Command{
		Use:   "set ISSUER CLIENT_ID",
		Short: "Name the provider, or replace the whole of its entry; this is grave",
		Example: `  cellward sign-in set https://login.example.com cellward --client-secret-env OIDC_SECRET \
    --group staff@universe --group 'finance=Accounts Payable'`,
		Args: command.Takes("the provider's issuer, which is a URL", "the cell's client id there"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		req.Issuer, req.ClientId, req.Scopes = args[0], args[1], splitAll(req.Scopes)
		for _, text := range groups {
			req.Groups = append(req.Groups, readGroup(text))
		}
		return s.SetSignIn(ctx, &req)
	})
	f := cmd.Flags()
	f.StringArrayVar(&groups, "group", nil,
		"NAME[@LEVEL][=VALUE]: a group, the level that it admits to, and what the provider calls it; may be repeated")
	f.StringVar(&req.ClientSecretEnv, "client-secret-env", "", "the nodes' variable that has the client's secret")
	f.StringSliceVar(&req.Scopes, "scopes", nil, "in place of openid, profile, email, offline_access and groups")
	f.StringVar(&req.NameClaim, "name-claim", "", "the claim that names a person (default: preferred_username)")
	f.StringVar(&req.GroupsClaim, "groups-claim", "", "the claim that lists their groups (default: groups)")
	f.StringVar(&req.Prompt, "prompt", "", "consent, login or select_account (default: consent)")
	f.StringVar(&req.Recheck, "recheck", "", "how often the provider is asked after each person (default: 2m)")
	return cmd
}

// readGroup reads NAME[@LEVEL][=VALUE]. The value comes last, since it may have either sign in it.
func readGroup(text string) *cellwardv1.SignInGroup {
	ours, value, _ := strings.Cut(text, "=")
	name, scope, _ := strings.Cut(ours, "@")
	return &cellwardv1.SignInGroup{Name: strings.TrimSpace(name), Scope: strings.TrimSpace(scope), Value: value}
}
