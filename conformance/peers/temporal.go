package main

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

var temporalSettings = []string{
	"--headless", "--log-level", "error",
	"--dynamic-config-value", "frontend.enableServerVersionCheck=false",
	// By default the dev server keeps nothing. This is SQLite's fastest way to sync each commit.
	"--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL",
	// An eager start hands the first task to the caller's own worker, which saves a trip through the queue.
	"--dynamic-config-value", "system.enableEagerWorkflowStart=true",
	"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1",
	"--dynamic-config-value", "matching.numTaskqueueWritePartitions=1",
}

func startTemporal(ctx context.Context, s *site) (*running, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	ip, port, _ := net.SplitHostPort(addresses[0])
	args := append([]string{"server", "start-dev", "--ip", ip, "--port", port}, temporalSettings...)
	if err := s.serve(ctx, []string{roomyHeap, "TEMPORAL_VERSION_CHECK_DISABLED=1"}, "temporal", args...); err != nil {
		return nil, err
	}
	var c client.Client
	if err := s.await(ctx, func(ctx context.Context) (err error) {
		c, err = client.DialContext(ctx, client.Options{
			HostPort: addresses[0], Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		})
		return err
	}); err != nil {
		return nil, err
	}
	s.onClose(c.Close)
	up, err := serveUpstream(s)
	if err != nil {
		return nil, err
	}
	const queue = "load"
	w := worker.New(c, queue, worker.Options{MaxConcurrentWorkflowTaskExecutionSize: 2 * mostClients})
	// A local activity is Temporal's fastest step: it takes no trip through a queue.
	agent := func(ctx workflow.Context, words string) (string, error) {
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		return up.agent(words, func(do func(context.Context) (chatMessage, error)) (kept chatMessage, err error) {
			err = workflow.ExecuteLocalActivity(ctx, do).Get(ctx, &kept)
			return kept, err
		})
	}
	w.RegisterWorkflowWithOptions(agent, workflow.RegisterOptions{Name: "agent"})
	if err := w.Start(); err != nil {
		return nil, err
	}
	s.onClose(w.Stop)
	run := func(ctx context.Context, _ int, payload string) error {
		started, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: rand.Text(), TaskQueue: queue, EnableEagerStart: true,
		}, "agent", payload)
		if err != nil {
			return err
		}
		var reply string
		if err := started.Get(ctx, &reply); err != nil {
			return err
		}
		return checkEcho(payload, reply)
	}
	return &running{loads: []namedLoad{{name: report.TemporalAgent, do: run}}},
		s.await(ctx, func(ctx context.Context) error { return run(ctx, 0, load.Payload()) })
}
