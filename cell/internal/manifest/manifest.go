// Package manifest reads the file that declares a cell's levels, minds, servers and crew. It checks all that can be
// checked without a cell. Whether a mind, server, level or peer that is referred to exists is for the cell to say.
package manifest

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

// A Manifest that came from Parse, written by json.Marshal, parses back to an equal one.
type Manifest struct {
	Levels      []Level     `json:"levels,omitempty"`
	Minds       []Mind      `json:"minds,omitempty"`
	Servers     []Server    `json:"mcp_servers,omitempty"`
	Crew        []Member    `json:"crew,omitempty"`
	Toolsets    []Toolset   `json:"toolsets,omitempty"`
	Policies    []Policy    `json:"policies,omitempty"`
	Notifiers   []Notifier  `json:"notifiers,omitempty"`
	MarkerKinds []string    `json:"marker_kinds,omitempty"`
	Weather     *Weather    `json:"weather,omitempty"`
	Webhook     *Webhook    `json:"webhook,omitempty"`
	Allowances  *Allowances `json:"allowances,omitempty"`
	Retention   *Retention  `json:"retention,omitempty"` // the universe's
	SignIn      *SignIn     `json:"sign_in,omitempty"`
}

// Allowances bound what one root, and one peer, may cause. Nil is not given.
type Allowances struct {
	AsksPerRoot      *int     `json:"asks_per_root,omitempty"`
	PeerTokensPerDay *int     `json:"peer_tokens_per_day,omitempty"`
	PeerUSDPerDay    *float64 `json:"peer_usd_per_day,omitempty"`
}

// A Level is the universe, a floor or a room.
type Level struct {
	// Scope is "" for the universe, "f:ops" or "f:ops/r:bob", or any of them whole, from "u:CELL" on. The key is
	// required, so that a forgotten line cannot set the universe's mode.
	Scope      string   `json:"scope"`
	Mode       string   `json:"mode,omitempty"` // "dev", "prod", or "" if not given
	Experiment bool     `json:"experiment,omitempty"`
	Approvers  []string `json:"approvers,omitempty"`
	Quorum     int      `json:"quorum,omitempty"`
	FourEyes   bool     `json:"four_eyes,omitempty"`
	HoldFor    Duration `json:"hold_for,omitempty"`

	Retention *Retention `json:"retention,omitempty"`
}

// A Retention is how long a level keeps what has ended.
type Retention struct {
	Words Duration `json:"words,omitempty"`
	Facts Duration `json:"facts,omitempty"`
}

// A Member is one body of the crew.
type Member struct {
	Name      string   `json:"name,omitempty"`
	About     string   `json:"about,omitempty"`
	Scope     string   `json:"scope,omitempty"` // as a Level's
	Mind      string   `json:"mind,omitempty"`
	Prompt    string   `json:"prompt,omitempty"`
	Tools     []string `json:"tools,omitempty"`
	Interests []string `json:"interests,omitempty"`
	// nil is the default, which for echo and the librarian is every peer
	Expose       []string `json:"expose,omitzero"`
	USDPerDay    *float64 `json:"usd_per_day,omitempty"`    // nil is no budget; zero is nothing to spend
	TokensPerDay *int     `json:"tokens_per_day,omitempty"` // likewise, of tokens in and out together
	MaxRounds    int      `json:"max_rounds,omitempty"`
	ReplySchema  JSON     `json:"reply_schema,omitempty"`
	Duties       []Duty   `json:"duties,omitempty"`
	Graph        []Node   `json:"graph,omitempty"`
	Outside      bool     `json:"outside,omitempty"` // a process brings it, so it has no mind, prompt or graph here
	DID          string   `json:"did,omitempty"`     // an outside body's key, admitted beforehand

	Criticality    string  `json:"criticality,omitempty"`
	Classification string  `json:"classification,omitempty"`
	Cases          []Case  `json:"cases,omitempty"`
	Worlds         []World `json:"worlds,omitempty"` // only in a draft, which comes with their files
}

// A Duty is an ask on a clock.
type Duty struct {
	Every string `json:"every,omitempty"` // as cadence.Cadence spells it, however it was written
	Ask   string `json:"ask,omitempty"`
}

// A Node is a step of a member's graph, which starts at its first and reaches every one.
type Node struct {
	Name   string    `json:"name,omitempty"`
	Prompt string    `json:"prompt,omitempty"`
	Tools  *[]string `json:"tools,omitempty"` // within the member's; nil keeps them all
	Next   []string  `json:"next,omitempty"`  // later nodes; none means the reply
}

// Weather turns the weather tool on. An empty URL means Open-Meteo's own.
type Weather struct {
	ForecastURL     string `json:"forecast_url,omitempty"`
	GeocodingURL    string `json:"geocoding_url,omitempty"`
	ForecastURLEnv  string `json:"forecast_url_env,omitempty"`
	GeocodingURLEnv string `json:"geocoding_url_env,omitempty"`
}

// Forecast returns where forecasts are asked for.
func (w Weather) Forecast() secrets.Address {
	return secrets.Address{URL: w.ForecastURL, Variable: w.ForecastURLEnv}
}

// Geocoding returns where places are looked up.
func (w Weather) Geocoding() secrets.Address {
	return secrets.Address{URL: w.GeocodingURL, Variable: w.GeocodingURLEnv}
}

// A Webhook is told when a hold opens. Exactly one field is set.
type Webhook struct {
	URL    string `json:"url,omitempty"`
	URLEnv string `json:"url_env,omitempty"`
}

// Parse reads a manifest in YAML or JSON. Its error has one fault a line, as "line 7: crew[0].tools[1]: the cause", and
// repeats no URL and no value that stands where a variable's name belongs.
func Parse(data []byte) (*Manifest, error) {
	m, _, err := ParseWithLines(data)
	return m, err
}

// Lines has the line of each value of a manifest, by its path, such as policies[0].when.
type Lines map[string]int

// Blame puts before some words where in the file they apply, if that is known.
func (l Lines) Blame(path, words string) string {
	if path == "" || l[path] == 0 {
		return words
	}
	return fmt.Sprintf("line %d: %s: %s", l[path], path, words)
}

// ParseWithLines is Parse for a caller that has more to check.
func ParseWithLines(data []byte) (*Manifest, Lines, error) {
	root, err := readDocument(data)
	if err != nil {
		return nil, nil, err
	}
	m, report := new(Manifest), newReport()
	d := decoder{report: report, budget: maxSize}
	if root != nil {
		d.decode(root, reflect.ValueOf(m).Elem(), "")
	}
	if d.budget >= 0 {
		checker{report}.manifest(m)
	}
	if err := report.err(); err != nil {
		return nil, nil, err
	}
	if stored, err := json.Marshal(m); err != nil || len(stored) > maxSize {
		return nil, nil, fmt.Errorf("the manifest comes to more than %d MiB as JSON: split it", maxSize>>20)
	}
	return m, report.lines, nil
}
