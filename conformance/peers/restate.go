package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	restate "github.com/restatedev/sdk-go"
	restateserver "github.com/restatedev/sdk-go/server"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

// restateSettings takes the addresses of the node, its admin API and its ingress.
// The log's fsync stays on, as it is by default.
const restateSettings = `
disable-telemetry = true
listen-mode = "tcp"
bind-ip = "127.0.0.1"
advertised-host = "127.0.0.1"
bind-address = %q
node-name = "n0"
default-num-partitions = 1
log-filter = "warn"
disable-prometheus = true
rocksdb-perf-level = "disable"

[admin]
bind-address = %q
disable-web-ui = true

[ingress]
bind-address = %q

[worker]
max-command-batch-size = 256

[worker.storage]
rocksdb-disable-statistics = true

[log-server]
rocksdb-disable-statistics = true
`

func startRestate(ctx context.Context, s *site) (*running, error) {
	addresses, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	node, admin, ingress := addresses[0], addresses[1], addresses[2]
	config := filepath.Join(s.dir, "restate.toml")
	if err := os.WriteFile(config, fmt.Appendf(nil, restateSettings, node, admin, ingress), 0o600); err != nil {
		return nil, err
	}
	if err := s.serve(ctx, []string{"DO_NOT_TRACK=1"}, "restate-server", "--no-logo", "--config-file", config); err != nil {
		return nil, err
	}
	service, err := serveRestateWorkflows(s)
	if err != nil {
		return nil, err
	}
	web := newWeb(s)
	if err := s.await(ctx, func(ctx context.Context) error {
		return web.post(ctx, "http://"+admin+"/deployments", map[string]string{"uri": service}, new(any))
	}); err != nil {
		return nil, fmt.Errorf("register the workflows: %w", err)
	}
	run := func(workflow string) load.Operation {
		return func(ctx context.Context, _ int, payload string) error {
			var reply string
			if err := web.post(ctx, "http://"+ingress+"/"+workflow+"/"+rand.Text()+"/run", payload, &reply); err != nil {
				return err
			}
			return checkEcho(payload, reply)
		}
	}
	return &running{loads: []namedLoad{
		{name: report.Restate, do: run("Echo")},
		{name: report.RestateStep, do: run("Step"), variant: true},
	}}, s.await(ctx, func(ctx context.Context) error { return run("Echo")(ctx, 0, load.Payload()) })
}

// serveRestateWorkflows serves, from this process, the code that Restate calls, and returns its URL.
func serveRestateWorkflows(s *site) (string, error) {
	echo := func(_ restate.WorkflowContext, words string) (string, error) { return words, nil }
	step := func(ctx restate.WorkflowContext, words string) (string, error) {
		return restate.Run(ctx, func(restate.RunContext) (string, error) { return words, nil })
	}
	handler, err := restateserver.NewRestate().WithLogger(slog.DiscardHandler, true).
		Bind(restate.NewWorkflow("Echo").Handler("run", restate.NewWorkflowHandler(echo))).
		Bind(restate.NewWorkflow("Step").Handler("run", restate.NewWorkflowHandler(step))).
		Handler()
	if err != nil {
		return "", err
	}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	service := &http.Server{Handler: handler, Protocols: new(http.Protocols), ReadHeaderTimeout: 5 * time.Second}
	service.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = service.Serve(ln) }() // ends when it is closed
	s.onClose(func() { _ = service.Close() })
	return "http://" + ln.Addr().String(), nil
}
