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
	urls, monitors []string
	doors          []*client.Client
	seat           string
	web            *web
}

const agentManifest = `
minds: [{name: model, url: %q, model: scripted, concurrency: 64}]
mcp_servers: [{name: up, url: %q, classes: {echo: routine}}]
crew: [{name: clerk, tools: [up/echo]}]
`

// startCell runs a program's nodes, with more lines in their manifest.
func startCell(ctx context.Context, s *site, program, more string) (c *cell, leader int, err error) {
	up, err := serveUpstream(s)
	if err != nil {
		return nil, 0, err
	}
	manifest := filepath.Join(s.dir, "manifest.yaml")
	if err := os.WriteFile(manifest, fmt.Appendf(nil, agentManifest+more, up.modelURL, up.toolURL), 0o600); err != nil {
		return nil, 0, err
	}
	addresses, err := freeAddresses(4 * nodes)
	if err != nil {
		return nil, 0, err
	}
	doors, clusters, seams := addresses[:nodes], addresses[nodes:2*nodes], addresses[2*nodes:3*nodes]
	secret, secretFile := did.NewSecret(), filepath.Join(s.dir, "cell.secret")
	if err := os.WriteFile(secretFile, secret.Text(), 0o600); err != nil {
		return nil, 0, err
	}
	c = &cell{web: newWeb(s), monitors: addresses[3*nodes:]}
	for i := range nodes {
		name := fmt.Sprint("n", i)
		args := []string{
			"serve", "--dir", name, "--node", name, "--secret-file", secretFile, "--knock-rate", "0",
			"--http", doors[i], "--cluster", clusters[i], "--seam", seams[i], "--join", strings.Join(clusters, ","),
			"--manifest", manifest, "--metrics", c.monitors[i],
		}
		if err := s.serve(ctx, nil, program, args...); err != nil {
			return nil, 0, err
		}
		c.urls = append(c.urls, "http://"+doors[i])
	}
	if out, err := s.command(ctx, nil, program, "init", clusters[0], "--secret-file",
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
	if err != nil {
		return nil, 0, err
	}
	return c, leader, nodeOperation(c.askAgent).awaitEach(ctx, s)
}

func startRelease(ctx context.Context, s *site) (*running, error) {
	c, leader, err := startCell(ctx, s, releasedProgram, "")
	if err != nil {
		return nil, err
	}
	return &running{
		loads: []namedLoad{
			{name: report.ReleasedAgent, do: nodeOperation(c.askAgent).at(leader)},
			{name: report.ReleasedAsks, do: nodeOperation(c.ask).at(leader), variant: true},
		},
		failover: &failover{report.ReleasedAsks, c.leader, c.ask},
	}, nil
}

func startCellward(ctx context.Context, s *site) (*running, error) {
	c, leader, err := startCell(ctx, s, "cellward", "toolsets: [{name: desk, tools: [up/echo]}]")
	if err != nil {
		return nil, err
	}
	issued, err := c.doors[leader].CreateToken(ctx, &cellwardv1.CreateTokenRequest{})
	if err != nil {
		return nil, err
	}
	ask, restAsk := nodeOperation(c.ask), nodeOperation(c.restAsk)
	return &running{
		loads: []namedLoad{
			{name: report.Agent, do: nodeOperation(c.askAgent).at(leader)},
			{name: report.ToolsetCalls, do: callEcho(ctx, s, c.urls[leader]+"/mcp/desk", issued.Token, "up__echo")},
			{name: report.Asks, do: ask.at(leader)},
			{name: report.RESTAsks, do: restAsk.at(leader)},
			{name: report.SpreadAsks, do: ask.at(0, 1, 2), variant: true},
		},
		costs:    func(ctx context.Context, results *report.Results) error { return c.costs(ctx, s, leader, results) },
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
	return c.askBody(ctx, node, "echo", payload)
}

func (c *cell) askAgent(ctx context.Context, node int, payload string) error {
	return c.askBody(ctx, node, "clerk", payload)
}

func (c *cell) askBody(ctx context.Context, node int, body, payload string) error {
	a, err := c.doors[node].Ask(ctx, body+", "+payload)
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
