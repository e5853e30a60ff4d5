// Package weather tells the current weather at a named place, from Open-Meteo.
package weather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Open-Meteo's public service, which is free for non-commercial use.
const (
	PublicForecastURL  = "https://api.open-meteo.com/v1/forecast"
	PublicGeocodingURL = "https://geocoding-api.open-meteo.com/v1/search"
)

// A Service is Open-Meteo or a copy of it. Neither URL has a default, so that
// nothing is contacted unless someone chose it. A query in one, such as an
// apikey, is kept; one with no path gets the usual path.
type Service struct{ ForecastURL, GeocodingURL string }

// Now describes the weather in one sentence, with the credit that the data's
// licence asks for. The place is a name or a postal code, and may go on to name
// its region or country: "Paris, Texas".
func Now(ctx context.Context, s Service, place string) (string, error) {
	at, err := s.find(ctx, place)
	if err != nil {
		return "", err
	}
	var forecast struct {
		Units   map[string]string `json:"current_units"`
		Current struct {
			Temperature *float64 `json:"temperature_2m"`
			Wind        *float64 `json:"wind_speed_10m"`
			Code        *int     `json:"weather_code"`
		}
	}
	if err := get(ctx, s.ForecastURL, "/v1/forecast", url.Values{
		"latitude":  {fmt.Sprintf("%.5f", at.Latitude)},
		"longitude": {fmt.Sprintf("%.5f", at.Longitude)},
		"current":   {"temperature_2m,weather_code,wind_speed_10m"},
	}, &forecast); err != nil {
		return "", err
	}
	now := forecast.Current
	if now.Temperature == nil {
		return "", fmt.Errorf("the weather service has no current reading for %s", at)
	}
	sentence := fmt.Sprintf("In %s it is %g %s", at, *now.Temperature, cmp.Or(forecast.Units["temperature_2m"], "°C"))
	if now.Code != nil && skies[*now.Code] != "" {
		sentence += " with " + skies[*now.Code]
	}
	if now.Wind != nil {
		sentence += fmt.Sprintf(", and the wind is %g %s", *now.Wind, cmp.Or(forecast.Units["wind_speed_10m"], "km/h"))
	}
	return sentence + " (weather data by Open-Meteo.com, CC BY 4.0).", nil
}

type location struct {
	Name, Country       string
	Region              string `json:"admin1"`
	CountryCode         string `json:"country_code"`
	Latitude, Longitude float64
}

func (l location) String() string {
	parts := slices.DeleteFunc([]string{l.Name, l.Region, l.Country}, func(part string) bool { return part == "" })
	return strings.Join(slices.Compact(parts), ", ")
}

// within reports whether a person might name this place's region or country so.
func (l location) within(area string) bool {
	area = strings.ToLower(strings.ReplaceAll(area, ".", ""))
	area = cmp.Or(map[string]string{"uk": "gb", "usa": "us"}[area], area)
	return slices.ContainsFunc([]string{l.Region, l.Country, l.CountryCode}, func(name string) bool {
		return strings.EqualFold(strings.TrimPrefix(name, "The "), strings.TrimPrefix(area, "the "))
	})
}

// find searches by the name alone, as the service wants, and picks the best
// match that lies in the areas named after it.
func (s Service) find(ctx context.Context, place string) (location, error) {
	var parts []string
	for part := range strings.SplitSeq(strings.Trim(strings.Join(strings.Fields(place), " "), `.?!"“” `), ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 || len(place) > maxPlace {
		return location{}, errors.New("name a place, such as Berlin or Paris, Texas")
	}
	var found struct{ Results []location }
	if err := get(ctx, s.GeocodingURL, "/v1/search", url.Values{"name": {parts[0]}, "count": {"50"}}, &found); err != nil {
		return location{}, err
	}
	for _, l := range found.Results {
		if !slices.ContainsFunc(parts[1:], func(area string) bool { return !l.within(area) }) {
			return l, nil
		}
	}
	if len(found.Results) == 0 {
		return location{}, fmt.Errorf("the weather service knows no place called %q", parts[0])
	}
	var known []string
	for _, l := range found.Results[:min(len(found.Results), 5)] {
		known = append(known, l.String())
	}
	return location{}, fmt.Errorf("the weather service knows no %q; it has %s",
		strings.Join(parts, ", "), strings.Join(known, "; "))
}

// skies are the WMO weather codes that Open-Meteo uses.
var skies = map[int]string{
	0: "a clear sky", 1: "a mainly clear sky", 2: "some cloud", 3: "an overcast sky",
	45: "fog", 48: "freezing fog",
	51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle", 57: "dense freezing drizzle",
	61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "heavy freezing rain",
	71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
	80: "light showers", 81: "showers", 82: "violent showers", 85: "light snow showers", 86: "heavy snow showers",
	95: "a thunderstorm", 96: "a thunderstorm and light hail", 99: "a thunderstorm and heavy hail",
}
