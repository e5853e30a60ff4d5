package shelf

import (
	"fmt"

	"github.com/cellward/cellward/cell/internal/client/secrets"
	"github.com/cellward/cellward/cell/internal/client/weather"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/raftstore"
)

// A WeatherSource is where the weather tool asks. The zero value is nowhere.
type WeatherSource struct{ Forecast, Geocoding secrets.Address }

// Resolve returns the service, with the values of the variables that the source names.
func (s WeatherSource) Resolve() (at weather.Service, err error) {
	at.ForecastURL, _, err = s.Forecast.Resolve()
	if err == nil {
		at.GeocodingURL, _, err = s.Geocoding.Resolve()
	}
	if err != nil {
		return at, fmt.Errorf("the weather service's URL: %w", err)
	}
	return at, nil
}

// WeatherService returns where the weather tool asks, if it is on.
func WeatherService(tx *raftstore.Tx) (at WeatherSource, on bool) {
	w, err := weathers.Get(tx, "") // any fault but a missing row is kept by the transaction
	at.Forecast = secrets.Address{URL: w.GetForecastUrl(), Variable: w.GetForecastUrlEnv()}
	at.Geocoding = secrets.Address{URL: w.GetGeocodingUrl(), Variable: w.GetGeocodingUrlEnv()}
	return at, err == nil
}

// SetWeather turns the weather tool on or, given the zero source, off.
func SetWeather(tx *raftstore.Tx, cause record.Cause, at WeatherSource) error {
	w := &Weather{
		ForecastUrl: at.Forecast.URL, ForecastUrlEnv: at.Forecast.Variable,
		GeocodingUrl: at.Geocoding.URL, GeocodingUrlEnv: at.Geocoding.Variable,
	}
	if at == (WeatherSource{}) {
		weathers.Delete(tx, "")
	} else {
		weathers.Put(tx, w)
	}
	return cause.Append(tx, "weather.set", "tools/weather", record.Subject{
		"forecast_url": w.ForecastUrl, "forecast_url_env": w.ForecastUrlEnv,
		"geocoding_url": w.GeocodingUrl, "geocoding_url_env": w.GeocodingUrlEnv,
	})
}
