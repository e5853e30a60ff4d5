package shelf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/mcp"
	"github.com/cellward/cellward/cell/internal/client/oauth"
	"github.com/cellward/cellward/cell/internal/client/sandbox"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

// This file is what a server needs of the node that opens it.

// resolve returns how to reach a server, with the values of the variables that it names.
func resolve(spec manifest.Server) (way mcp.Spec, err error) {
	way = mcp.Spec{Command: spec.Command, Env: make(map[string]string), Headers: make(map[string]string)}
	way.URL, way.Secrets, err = spec.Address().Resolve()
	faults := []error{err}
	for _, entry := range spec.Env {
		v := manifest.ReadVariable(entry)
		if v.From == "" {
			way.Plain = append(way.Plain, entry)
			continue
		}
		way.Env[v.Name], err = secrets.Secret(v.From)
		faults = append(faults, err)
	}
	if o := spec.OAuth; o != nil && o.ClientSecretEnv != "" {
		secret, err := secrets.Secret(o.ClientSecretEnv)
		way.Secrets = append(way.Secrets, secret)
		faults = append(faults, err)
	}
	for _, header := range slices.Sorted(maps.Keys(spec.Headers)) {
		way.Headers[header], err = secrets.Secret(spec.Headers[header])
		faults = append(faults, err)
	}
	if len(spec.Command) > 0 {
		if _, err := exec.LookPath(spec.Command[0]); err != nil {
			faults = append(faults, fmt.Errorf("the command %s is not found", spec.Command[0]))
		}
	}
	return way, errors.Join(faults...)
}

// wayTo is resolve for the leader, with a command's sandbox, or with the tokens for a URL for as long as life lasts.
func (l *Links) wayTo(life context.Context, s *Server) (mcp.Spec, error) {
	spec := s.Spec()
	way, err := resolve(spec)
	switch {
	case err != nil:
	case len(spec.Command) > 0:
		way.Sandbox, err = l.sandboxOf(spec)
	case !hasAuthorization(spec):
		way.Tokens, err = l.signInTo(life, s, oauthOf(spec, way.URL))
	}
	return way, err
}

func hasAuthorization(spec manifest.Server) bool {
	for header := range spec.Headers {
		if strings.EqualFold(header, "Authorization") {
			return true
		}
	}
	return false
}

func oauthOf(spec manifest.Server, address string) oauth.Config {
	cfg := oauth.Config{Server: address}
	if o := spec.OAuth; o != nil {
		cfg.Issuer, cfg.ClientID, cfg.Scopes = o.Issuer, o.ClientID, o.Scopes
		cfg.Unattended = o.Grant == manifest.ClientCredentials
		if o.ClientSecretEnv != "" {
			cfg.ClientSecret, _ = secrets.Secret(o.ClientSecretEnv) // resolve has read it
		}
	}
	return cfg
}

// sandboxOf hides the node's own paths, and each file that has the secret of a server or a mind.
func (l *Links) sandboxOf(spec manifest.Server) (*sandbox.Policy, error) {
	policy := &sandbox.Policy{Hidden: slices.Clone(l.hidden)}
	if s := spec.Sandbox; s != nil {
		if s.Off {
			return nil, nil
		}
		policy.Narrow, policy.Read, policy.Write, policy.Network = true, s.Read, s.Write, s.Network
	}
	err := l.Store.Peek(func(tx *raftstore.Tx) error {
		for name := range trustedHosts(tx) {
			policy.Hidden = append(policy.Hidden, os.Getenv(name+"_FILE"))
		}
		return nil
	})
	return policy, err
}

// Needs returns a check for each server, and the weather tool, that needs anything of a node.
func Needs(tx *raftstore.Tx) (checks []func() error) {
	for s := range Servers(tx) {
		if spec := s.Spec(); s.Rung != Retired && (len(spec.Command)+len(spec.Credentials()) > 0 || spec.URLEnv != "") {
			checks = append(checks, func() error {
				if _, err := resolve(spec); err != nil {
					return fmt.Errorf("server %s: %s", s.Name, strings.ReplaceAll(err.Error(), "\n", "; "))
				}
				return nil
			})
		}
	}
	if at, on := WeatherService(tx); on && at.Forecast.Variable+at.Geocoding.Variable != "" {
		checks = append(checks, func() error {
			_, err := at.Resolve()
			return err
		})
	}
	return checks
}
