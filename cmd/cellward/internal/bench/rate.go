package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	localLoad = "local"
	crossLoad = "cross-cell"
	restLoad  = "rest"
)

var loadNames = []string{localLoad, crossLoad, restLoad}

// A Result is one load at one number of clients, over the rounds.
type Result struct {
	Load      string  `json:"load"`
	Clients   int     `json:"clients"`
	PerSecond float64 `json:"per_second"`
	Slowest   float64 `json:"slowest_round"`
	Fastest   float64 `json:"fastest_round"`
	P50       float64 `json:"p50_ms"`
	P99       float64 `json:"p99_ms"`
	// CPU is what all the servers spent on one operation. It is known only on Linux.
	CPU float64 `json:"cpu_us,omitempty"`
}

// rate measures each load at each number of clients.
func (s *setup) rate(ctx context.Context) error {
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: slices.Max(s.Clients)}}
	defer web.CloseIdleConnections()
	ours := map[string]load{localLoad: s.one.echo(localLoad), crossLoad: s.crossEcho(), restLoad: s.one.restEcho(web)}
	var loads []load
	for _, name := range s.Loads {
		loads = append(loads, ours[name])
	}
	for _, clients := range s.Clients {
		if _, err := s.compare(ctx, clients, loads...); err != nil {
			return err
		}
	}
	return nil
}

// compare measures the loads in turn, round after round, so that whatever else
// the machine is doing falls on all alike. It returns their part of the report.
func (s *setup) compare(ctx context.Context, clients int, loads ...load) ([]Result, error) {
	samples := make([][]sample, len(loads))
	for round := range s.Rounds {
		for i, l := range loads {
			got, err := l.measure(ctx, clients, s.Bytes, s.Duration)
			if err != nil {
				return nil, fmt.Errorf("measure %s: %w", l.name, err)
			}
			s.say("Round %d, %d at once, %s: %.0f a second.", round+1, clients, l.name, got.perSecond)
			samples[i] = append(samples[i], got)
		}
	}
	for i, l := range loads {
		s.Results = append(s.Results, summarise(l.name, clients, samples[i]))
	}
	return s.Results[len(s.Results)-len(loads):], nil
}

func summarise(name string, clients int, samples []sample) Result {
	var rates, p50s, p99s, cpus []float64
	for _, s := range samples {
		rates, cpus = append(rates, s.perSecond), append(cpus, 1000*millis(s.cpu))
		p50s, p99s = append(p50s, millis(s.p50)), append(p99s, millis(s.p99))
	}
	return Result{
		Load: name, Clients: clients, PerSecond: median(rates), Slowest: slices.Min(rates), Fastest: slices.Max(rates),
		P50: median(p50s), P99: median(p99s), CPU: median(cpus),
	}
}

var aMinute = durationpb.New(time.Minute)

func (c *cell) echo(name string) load { return load{name, c.pids(), c.asking("echo, ")} }

func (s *setup) crossEcho() load {
	return load{crossLoad, slices.Concat(s.one.pids(), s.two.pids()), s.one.asking("echo@two, ")}
}

func (c *cell) asking(address string) operation {
	return func(ctx context.Context, client int, words string) error {
		door := c.doors[client%len(c.doors)]
		a, err := door.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: address + words, Wait: aMinute})
		if err == nil {
			a, err = door.Follow(ctx, a, nil)
		}
		if err != nil {
			return err
		}
		return checkEcho(a, words)
	}
}

func checkEcho(a *cellwardv1.Ask, words string) error {
	if a.Reply != words {
		return fmt.Errorf("ask %s is %s, without its own words", a.Id, a.Status)
	}
	return nil
}

func (c *cell) restEcho(web *http.Client) load {
	urls, seat := c.URLs(), "Bearer "+c.Seat
	return load{restLoad, c.pids(), func(ctx context.Context, client int, words string) error {
		answer, err := post(ctx, web, urls[client%len(urls)]+"/v1/asks", seat,
			map[string]string{"text": "echo, " + words, "wait": "60s"})
		if err == nil && !bytes.Contains(answer, []byte(`"reply":"`+words+`"`)) {
			err = fmt.Errorf("an ask came back without its own words: %.200s", answer)
		}
		return err
	}}
}

func post(ctx context.Context, web *http.Client, url, authorization string, request any) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", authorization)
	response, err := web.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("POST %s: %s: %.200s", url, response.Status, body)
	}
	return body, err
}
