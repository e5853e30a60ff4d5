package weather

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

var world = scripted.Weather(
	scripted.Place{
		Name: "Paris", Region: "Île-de-France", Country: "France", CountryCode: "FR", Latitude: 48.85,
		Longitude: 2.35, Celsius: 11.5, WindKMH: 9, Code: 63,
	},
	scripted.Place{
		Name: "Paris", Region: "Texas", Country: "United States", CountryCode: "US", Latitude: 33.66, Longitude: -95.56,
	},
	scripted.Place{
		Name: "São Paulo", Region: "São Paulo", Country: "Brazil", Latitude: -23.55,
		Longitude: -46.64, Celsius: 30, Code: 1234,
	},
)

func TestPlacesAsPeopleWriteThem(t *testing.T) {
	url := serve(t, world)
	for place, want := range map[string]string{
		"paris": "In Paris, Île-de-France, France it is 11.5 °C with rain, " +
			"and the wind is 9 km/h (weather data by Open-Meteo.com, CC BY 4.0).",
		" “Paris,\u00a0texas”? ":  "In Paris, Texas, United States it is 0 °C with a clear sky,",
		"Paris, Texas, U.S.A.":    "In Paris, Texas,",
		"São  Paulo":              "In São Paulo, Brazil it is 30 °C, and",
		"Paris, Peru":             `knows no "Paris, Peru"; it has Paris, Île-de-France, France; Paris, Texas`,
		"Atlantis&name=Paris":     "knows no place called",
		" , ":                     "name a place",
		strings.Repeat("x", 1000): "name a place",
	} {
		got, err := Now(t.Context(), Service{url + "/v1/forecast", url}, place)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", place, got, want)
		}
	}
}

func TestABadServiceGivesNoWeather(t *testing.T) {
	good := serve(t, world)
	answers := func(status int, body string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", good+"/v1/forecast")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})) + "?apikey=hush"
	}
	for forecast, want := range map[string]string{
		"":                     "URL is missing",
		answers(200, "<html>"): "could not be read",
		answers(302, ""):       "HTTP 302",
		answers(200, `{"current":{"temperature_2m":null}}`):      "no current reading",
		answers(400, `{"error":true,"reason":"hush is no key"}`): "[redacted] is no key",
	} {
		got, err := Now(t.Context(), Service{forecast, good}, "Paris")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
