package scripted

import (
	"math"
	"net/http"
	"strconv"
	"strings"
)

// A Place is somewhere that Weather knows, and the weather there.
type Place struct {
	Name, Region, Country, CountryCode string
	Latitude, Longitude                float64
	Celsius, WindKMH                   float64
	Code                               int // WMO: 0 is a clear sky, 63 rain
}

// Weather stands in for Open-Meteo, with its geocoding at /v1/search and its
// current weather at /v1/forecast. Earlier places rank higher.
func Weather(places ...Place) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/search", func(w http.ResponseWriter, r *http.Request) {
		var results []object
		for i, p := range places {
			if strings.EqualFold(p.Name, r.FormValue("name")) {
				results = append(results, object{
					"id": i + 1, "name": p.Name, "admin1": p.Region, "country": p.Country, "country_code": p.CountryCode,
					"latitude": p.Latitude, "longitude": p.Longitude,
				})
			}
		}
		answer := object{"generationtime_ms": 0.5}
		if results != nil { // The service leaves out empty fields.
			answer["results"] = results
		}
		sendJSON(w, http.StatusOK, answer)
	})
	mux.HandleFunc("GET /v1/forecast", func(w http.ResponseWriter, r *http.Request) {
		near := func(field string, degrees float64) bool {
			asked, err := strconv.ParseFloat(r.FormValue(field), 64)
			return err == nil && math.Abs(asked-degrees) < 0.01
		}
		for _, p := range places {
			if near("latitude", p.Latitude) && near("longitude", p.Longitude) {
				p.forecast(w, strings.Split(r.FormValue("current"), ","))
				return
			}
		}
		sendJSON(w, http.StatusBadRequest, object{"error": true, "reason": "No data is available for this location"})
	})
	return mux
}

func (p Place) forecast(w http.ResponseWriter, variables []string) {
	current, units := object{"time": "2026-01-01T12:00", "interval": 900}, object{"time": "iso8601", "interval": "seconds"}
	for _, name := range variables {
		switch name {
		case "temperature_2m":
			current[name], units[name] = p.Celsius, "°C"
		case "wind_speed_10m":
			current[name], units[name] = p.WindKMH, "km/h"
		case "weather_code":
			current[name], units[name] = p.Code, "wmo code"
		default:
			sendJSON(w, http.StatusBadRequest, object{"error": true, "reason": "Unknown variable " + name})
			return
		}
	}
	sendJSON(w, http.StatusOK, object{
		"latitude": p.Latitude, "longitude": p.Longitude, "current": current, "current_units": units,
	})
}
