package weather

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/web"
)

const (
	maxPlace    = 200
	maxResponse = 1 << 20
	timeout     = 10 * time.Second // for each of the two requests
)

var client = web.Client(web.Fresh, timeout)

// get keeps the URL out of its errors, since it may hold a key.
func get(ctx context.Context, address, usualPath string, query url.Values, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(address), nil)
	if err != nil || req.URL.Host == "" {
		return errors.New("the weather service's URL is missing or malformed")
	}
	if strings.Trim(req.URL.Path, "/") == "" {
		req.URL.Path = usualPath
	}
	all := req.URL.Query()
	maps.Copy(all, query)
	req.URL.RawQuery = all.Encode()
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("could not reach the weather service at %s: %w", req.URL.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	dec := json.NewDecoder(io.LimitReader(resp.Body, maxResponse))
	if resp.StatusCode != http.StatusOK {
		refusal := struct{ Reason string }{http.StatusText(resp.StatusCode)}
		_ = dec.Decode(&refusal) // The status is enough without a reason.
		if key := all.Get("apikey"); key != "" {
			refusal.Reason = strings.ReplaceAll(refusal.Reason, key, "[redacted]")
		}
		return fmt.Errorf("the weather service refused (HTTP %d): %.200s", resp.StatusCode, refusal.Reason)
	}
	if dec.Decode(into) != nil {
		return errors.New("the weather service's answer could not be read")
	}
	return nil
}
