package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/client/weather"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

func (d *diff) servers() error {
	for _, spec := range d.Manifest.Servers {
		if err := d.server(spec); err != nil {
			return err
		}
	}
	for s := range shelf.Servers(d.tx) {
		if d.Prune && s.Rung != shelf.Retired &&
			!slices.ContainsFunc(d.Manifest.Servers, func(spec manifest.Server) bool { return spec.Name == s.Name }) {
			d.add("servers/"+s.Name, shelf.RetiringTerms(s.Name), func(tx *raftstore.Tx, cause record.Cause) error {
				if err := shelf.Retire(tx, cause, s.Name); err != nil {
					return err
				}
				return shelf.VoidHolds(tx, d.Holds, s.Name)
			})
		}
	}
	return nil
}

// server keeps the classes and the rule that the manifest leaves out, unless it prunes.
func (d *diff) server(spec manifest.Server) error {
	// Any fault but a missing row is kept by the transaction.
	if s, err := shelf.FindServer(d.tx, spec.Name); err == nil && !d.Prune {
		was, given := s.Spec(), spec.Classes
		spec.Classes = shelf.KeepClasses(was, spec)
		maps.Copy(spec.Classes, given)
		spec.FourEyes = spec.FourEyes || was.FourEyes
		spec.Quorum = cmp.Or(spec.Quorum, was.Quorum)
		if len(spec.Approvers) == 0 {
			spec.Approvers = was.Approvers
		}
	}

	d.serversAfter[spec.Name] = spec

	// One write makes all of a server's changes, so the first of them carries it.
	write := func(tx *raftstore.Tx, cause record.Cause) error {
		if err := shelf.Put(tx, cause, spec, d.atStart); err != nil {
			return err
		}
		return shelf.VoidHolds(tx, d.Holds, spec.Name)
	}
	for _, difference := range shelf.Compare(d.tx, spec) {
		d.add(difference.Ref, difference.Terms, write)
		write = func(*raftstore.Tx, record.Cause) error { return nil }
	}
	return shelf.CheckQuorum(d.tx, spec)
}

func (d *diff) weather() error {
	var at shelf.WeatherSource
	words := "Turn the weather tool off."
	if given := d.Manifest.Weather; given != nil {
		at.Forecast = cmp.Or(given.Forecast(), secrets.Address{URL: weather.PublicForecastURL})
		at.Geocoding = cmp.Or(given.Geocoding(), secrets.Address{URL: weather.PublicGeocodingURL})
		words = fmt.Sprintf("Turn the weather tool on, asking %s and %s.", at.Geocoding, at.Forecast)
	}
	if was, _ := shelf.WeatherService(d.tx); at != was && (d.Manifest.Weather != nil || d.Prune) {
		d.add("tools/weather", consequential(words), func(tx *raftstore.Tx, cause record.Cause) error {
			return shelf.SetWeather(tx, cause, at)
		})
	}
	return nil
}
