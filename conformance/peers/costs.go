package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

// This file measures what an ask costs a cell, which no rate shows.

const openFeeds = 200

func (c *cell) costs(ctx context.Context, s *site, leader int, results *report.Results) error {
	entries, err := growth(ctx, 100, nodeOperation(c.askAgent).at(leader), func() (float64, error) {
		return c.lastIndex(ctx, leader)
	})
	if err != nil {
		return fmt.Errorf("count entries: %w", err)
	}
	results.AddFigure(report.Entries, entries)

	const asks = 500
	ask := nodeOperation(c.ask).at(leader)
	alone, err := growth(ctx, asks, ask, s.processorMillis)
	if err != nil {
		return err
	}
	results.AddFigure(report.TimeAlone, alone)

	ctx, closeFeeds := context.WithCancel(ctx)
	defer closeFeeds()
	for i := range openFeeds {
		feed, err := c.get(ctx, c.urls[i%nodes]+"/v1/feed")
		if err != nil {
			return err
		}
		go func() {
			defer feed.Close()
			_, _ = io.Copy(io.Discard, feed) // until closeFeeds
		}()
	}
	watched, err := growth(ctx, asks, ask, s.processorMillis)
	results.AddFigure(report.TimeWatched, watched)
	return err
}

// growth returns how much a figure grows for each of so many operations by one client.
func growth(ctx context.Context, times int, do load.Operation, read func() (float64, error)) (float64, error) {
	before, err := read()
	for i := 0; i < times && err == nil; i++ {
		err = do(ctx, 0, load.Payload())
	}
	if err != nil {
		return 0, err
	}
	after, err := read()
	return (after - before) / float64(times), err
}

func (c *cell) get(ctx context.Context, url string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.seat)
	res, err := c.web.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		res.Body.Close()
		return nil, fmt.Errorf("GET %s: %s", url, res.Status)
	}
	return res.Body, nil
}

var lastIndex = regexp.MustCompile(`(?m)^cellward_raft_last_index (.+)$`)

func (c *cell) lastIndex(ctx context.Context, node int) (float64, error) {
	body, err := c.get(ctx, "http://"+c.monitors[node]+"/metrics")
	if err != nil {
		return 0, err
	}
	defer body.Close()
	scrape, err := io.ReadAll(body)
	match := lastIndex.FindSubmatch(scrape)
	if match == nil {
		return 0, errors.Join(err, errors.New("the scrape has no last index"))
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// processorMillis adds up the user and system time of the site's servers.
func (s *site) processorMillis() (sum float64, err error) {
	const tick, userField = 10, 11 // in ms; and from the field after the program's name
	for _, p := range s.servers {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
		if err != nil {
			return 0, err
		}
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		for _, field := range fields[userField : userField+2] {
			ticks, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return 0, err
			}
			sum += ticks * tick
		}
	}
	return sum, nil
}
