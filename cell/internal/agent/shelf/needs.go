package shelf

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/mcp"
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
	for _, name := range spec.Env {
		way.Env[name], err = secrets.Secret(name)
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

// Needs returns a check for each server, and the weather tool, that needs anything of a node.
func Needs(tx *raftstore.Tx) (checks []func() error) {
	for s := range Servers(tx) {
		if spec := s.Spec(); s.Rung != Retired && (len(spec.Command)+len(spec.Headers) > 0 || spec.URLEnv != "") {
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
