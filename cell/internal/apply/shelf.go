package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cellward/cellward/cell/internal/agent/shelf"
	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/client/weather"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

func (d *diff) servers() error {
	for _, spec := range d.Manifest.Servers {
		d.server(spec)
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

// server keeps the classes and the rule that the manifest leaves out, unless it
// prunes. But what was routine on one server is not on another of the same name.
func (d *diff) server(spec manifest.Server) {
	var was manifest.Server
	s, err := shelf.FindServer(d.tx, spec.Name) // any fault but a missing row is kept by the transaction
	if err == nil {
		was = s.Spec()
	}
	same := shelf.SameWay(was, spec)
	if given := spec.Classes; !d.Prune {
		spec.Classes = make(map[string]string)
		maps.Copy(spec.Classes, was.Classes)
		maps.DeleteFunc(spec.Classes, func(_, class string) bool { return !same && class == hold.Routine })
		maps.Copy(spec.Classes, given)
		spec.FourEyes = spec.FourEyes || was.FourEyes
		if len(spec.Approvers) == 0 {
			spec.Approvers = was.Approvers
		}
	}

	// One write makes all of a server's changes, so the first of them carries it.
	write := func(tx *raftstore.Tx, cause record.Cause) error {
		if err := shelf.Put(tx, cause, spec, d.atStart); err != nil {
			return err
		}
		return shelf.VoidHolds(tx, d.Holds, spec.Name)
	}
	add := func(ref string, terms hold.Terms) {
		d.add(ref, terms, write)
		write = func(*raftstore.Tx, record.Cause) error { return nil }
	}
	ref, way := "servers/"+spec.Name, shelf.DescribeWay(spec)
	switch {
	case s == nil:
		add(ref, shelf.ReachingTerms(d.tx, spec, fmt.Sprintf("Put server %s on the shelf, %s.", spec.Name, way)))
	case !same:
		add(ref, shelf.ReachingTerms(d.tx, spec,
			fmt.Sprintf("Replace server %s with one %s. The holds on its tools are void.", spec.Name, way)))
	case s.Rung == shelf.Retired:
		add(ref, shelf.ReachingTerms(d.tx, spec, fmt.Sprintf("Restore server %s, %s.", spec.Name, way)))
	}
	if spec.Timeout != was.Timeout {
		add(ref, consequential(fmt.Sprintf("Give a call to server %s at most %s.", spec.Name, shelf.TimeoutOf(spec))))
	}
	if !slices.Equal(spec.Approvers, was.Approvers) || spec.FourEyes != was.FourEyes {
		words := fmt.Sprintf("For the tools of %s, take the Yes of %s.",
			spec.Name, hold.DescribeApprovers(spec.Approvers, spec.FourEyes))
		add(ref, hold.Terms{Class: hold.GraveIf(shelf.Loosens(was, spec)), Words: words})
	}
	tools := slices.Concat(slices.Collect(maps.Keys(was.Classes)), slices.Collect(maps.Keys(spec.Classes)))
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(tools))) {
		before, after := shelf.ClassOf(was, tool), shelf.ClassOf(spec, tool)
		if !same && before == hold.Routine {
			before = hold.Consequential
		}
		if before != after {
			name := spec.Name + "/" + tool
			add("tools/"+name, shelf.ClassingTerms(before, after, fmt.Sprintf("Make %s %s, from %s.", name, after, before)))
		}
	}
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
