package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const (
	errIssuer = Refusal("wrong issuer")
	errToken  = Refusal("ID token does not verify")
)

// An Account is what the provider says of someone.
type Account struct {
	Subject      string
	Name         string // empty if it gives none, or an address that it has not verified
	Groups       []string
	RefreshToken string
}

type claims map[string]any

// find returns a claim by its name or else, as in realm_access.roles, by its path.
func (c claims) find(name string) any {
	first, rest, nested := strings.Cut(name, ".")
	if inner, ok := c[first].(map[string]any); ok && nested && c[name] == nil {
		return claims(inner).find(rest)
	}
	return c[name]
}

func (c claims) text(name string) string {
	text, _ := c.find(name).(string)
	return text
}

// list also takes one text in place of a list, as some providers give for one group.
func (c claims) list(name string) (texts []string) {
	values, ok := c.find(name).([]any)
	if !ok {
		values = []any{c.find(name)}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// idClaims returns those of the ID token, or none if there is none. The issuer and the audience are
// checked here and not by the library, so that the record can say which was wrong.
func (c *Client) idClaims(ctx context.Context, tokens *oauth2.Token) (claims, error) {
	said := claims{}
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return said, nil
	}
	checks := &oidc.Config{SkipIssuerCheck: true, SkipClientIDCheck: true, SkipExpiryCheck: true}
	id, err := c.provider.Verifier(checks).Verify(ctx, raw)
	switch {
	case err != nil && strings.Contains(err.Error(), "fetching keys"): // the library does not wrap this
		return nil, errors.New("the provider did not give its keys")
	case err != nil || id.Claims(&said) != nil:
		return nil, errToken
	case id.Issuer != c.cfg.Issuer:
		return nil, errIssuer
	case !slices.Contains(id.Audience, c.cfg.ClientID), said["azp"] != nil && said.text("azp") != c.cfg.ClientID:
		return nil, Refusal("wrong audience")
	case !time.Now().Before(id.Expiry):
		return nil, Refusal("ID token has expired")
	}
	return said, nil
}

// account reads an ID token's claims. If they lack one that is wanted, it asks the provider for the rest.
func (c *Client) account(
	ctx context.Context, tokens *oauth2.Token, subject string, said claims, wanted ...string,
) (Account, error) {
	a := Account{Subject: subject, RefreshToken: tokens.RefreshToken}
	lacks := func(name string) bool { return said.find(name) == nil }
	if slices.ContainsFunc(wanted, lacks) && c.provider.UserInfoEndpoint() != "" {
		info, err := c.provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return a, failure("user info", err)
		}
		more := claims{}
		if info.Subject != subject || info.Claims(&more) != nil {
			return a, Refusal("wrong subject")
		}
		maps.Copy(more, said)
		said = more
	}
	if said.text("sub") != subject {
		return a, Refusal("wrong subject")
	}
	a.Groups = said.list(c.cfg.GroupsClaim)
	if verified := said["email_verified"]; c.cfg.NameClaim != "email" || verified != false && verified != "false" {
		a.Name = said.text(c.cfg.NameClaim)
	}
	return a, nil
}
