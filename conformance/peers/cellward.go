package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cellward/cellward/conformance/peers/report"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// cell is three `serve` processes with their defaults, but for no rate limit.
type cell struct {
	urls  []string
	doors []*client.Client
	seat  string
	web   *web
}

// startCell takes more flags for its nodes.
func startCell(ctx context.Context, s *site, flags ...string) (c *cell, leader int, err error) {
	addresses, err := freeAddresses(3 * nodes)
	if err != nil {
		return nil, 0, err
	}
	doors, clusters, seams := addresses[:nodes], addresses[nodes:2*nodes], addresses[2*nodes:]
	secret, secretFile := did.NewSecret(), filepath.Join(s.dir, "cell.secret")
	if err := os.WriteFile(secretFile, secret.Text(), 0o600); err != nil {
		return nil, 0, err
	}
	c = &cell{web: newWeb(s)}
	for i := range nodes {
		name := fmt.Sprint("n", i)
		args := []string{
			"serve", "--dir", name, "--node", name, "--secret-file", secretFile, "--knock-rate", "0",
			"--http", doors[i], "--cluster", clusters[i], "--seam", seams[i], "--join", strings.Join(clusters, ","),
		}
		if err := s.serve(ctx, nil, "cellward", append(args, flags...)...); err != nil {
			return nil, 0, err
		}
		c.urls = append(c.urls, "http://"+doors[i])
	}
	if out, err := s.command(ctx, nil, "cellward", "init", clusters[0], "--secret-file",
		secretFile).CombinedOutput(); err != nil {
		return nil, 0, fmt.Errorf("found the cell: %w: %s", err, out)
	}
	if err := s.await(ctx, func(ctx context.Context) error { return c.login(ctx, secret) }); err != nil {
		return nil, 0, fmt.Errorf("take a seat: %w", err)
	}
	for _, url := range c.urls {
		door, err := client.New(client.Config{URLs: []string{url}, Seat: c.seat})
		if err != nil {
			return nil, 0, err
		}
		s.onClose(func() { _ = door.Close() })
		c.doors = append(c.doors, door)
	}
	err = s.await(ctx, func(ctx context.Context) (err error) {
		leader, err = c.leader(ctx)
		return err
	})
	return c, leader, err
}

func startCellward(ctx context.Context, s *site) (*running, error) {
	c, leader, err := startCell(ctx, s)
	if err != nil {
		return nil, err
	}
	ask, restAsk := nodeOperation(c.ask), nodeOperation(c.restAsk)
	return &running{
		loads: []namedLoad{
			{name: report.Asks, do: ask.at(leader)},
			{name: report.RESTAsks, do: restAsk.at(leader)},
			{name: report.SpreadAsks, do: ask.at(0, 1, 2), variant: true},
		},
		failover: &failover{report.Asks, c.leader, ask},
	}, ask.awaitEach(ctx, s)
}

func (c *cell) login(ctx context.Context, secret did.Secret) error {
	door, err := client.New(client.Config{URLs: c.urls})
	if err != nil {
		return err
	}
	defer door.Close()
	seat, err := door.Login(ctx, secret)
	c.seat = seat.GetToken()
	return err
}

// leader fails unless all three nodes vote: a cell of fewer has less to wait for.
func (c *cell) leader(ctx context.Context) (int, error) {
	status, err := c.doors[0].GetCell(ctx, &cellwardv1.GetCellRequest{})
	if err != nil {
		return 0, err
	}
	voters := 0
	for _, n := range status.Nodes {
		if n.Voter {
			voters++
		}
	}
	if voters != nodes {
		return 0, fmt.Errorf("the cell has %d voters", voters)
	}
	return strconv.Atoi(strings.TrimPrefix(status.Leader, "n"))
}

func (c *cell) ask(ctx context.Context, node int, payload string) error {
	a, err := c.doors[node].Ask(ctx, "echo, "+payload)
	if err != nil {
		return err
	}
	return checkAsk(payload, a.Status, a.Reply)
}

// restAsk carries an idempotency key, as the Go client's calls do.
func (c *cell) restAsk(ctx context.Context, node int, payload string) error {
	var a struct{ Status, Reply string }
	if err := c.web.post(ctx, c.urls[node]+"/v1/asks", map[string]string{"text": "echo, " + payload, "wait": "30s"}, &a,
		"Authorization", "Bearer "+c.seat, "Idempotency-Key", rand.Text()); err != nil {
		return err
	}
	return checkAsk(payload, a.Status, a.Reply)
}

func checkAsk(sent, status, reply string) error {
	if status != "replied" {
		return fmt.Errorf("an ask is %s: %.200s", status, reply)
	}
	return checkEcho(sent, reply)
}
