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

# On one node the local log is faster than the default, which can replicate.
[bifrost]
default-provider = "local"

[bifrost.local]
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
	if err := s.serve(ctx, []string{"DO_NOT_TRACK=1"}, "restate-server",
		"--no-logo", "--config-file", config); err != nil {
		return nil, err
	}
	up, err := serveUpstream(s)
	if err != nil {
		return nil, err
	}
	web := newWeb(s)
	for _, endpoint := range restateEndpoints(up) {
		url, err := serveEndpoint(s, endpoint)
		if err != nil {
			return nil, err
		}
		if err := s.await(ctx, func(ctx context.Context) error {
			return web.post(ctx, "http://"+admin+"/deployments", map[string]string{"uri": url}, new(any))
		}); err != nil {
			return nil, fmt.Errorf("register a workflow: %w", err)
		}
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
		{name: report.RestateAgent, do: run("Agent")},
		{name: report.Restate, do: run("Echo")},
	}}, s.await(ctx, func(ctx context.Context) error { return run("Echo")(ctx, 0, load.Payload()) })
}

// restateEndpoints has each workflow in the mode that is faster for it: one
// request and response where nothing is journalled, and a stream otherwise.
func restateEndpoints(up *upstream) []*restateserver.Restate {
	echo := func(_ restate.WorkflowContext, words string) (string, error) { return words, nil }
	agent := func(ctx restate.WorkflowContext, words string) (string, error) {
		return up.agent(words, func(do func(context.Context) (chatMessage, error)) (chatMessage, error) {
			return restate.Run(ctx, func(ctx restate.RunContext) (chatMessage, error) { return do(ctx) })
		})
	}
	endpoint := func(name string, stream bool, run restate.WorkflowHandlerFn[string, string]) *restateserver.Restate {
		return restateserver.NewRestate().WithLogger(slog.DiscardHandler, true).Bidirectional(stream).
			Bind(restate.NewWorkflow(name).Handler("run", restate.NewWorkflowHandler(run)))
	}
	return []*restateserver.Restate{endpoint("Echo", false, echo), endpoint("Agent", true, agent)}
}

// serveEndpoint serves, from this process, code that Restate calls, and returns its URL.
func serveEndpoint(s *site, endpoint *restateserver.Restate) (string, error) {
	handler, err := endpoint.Handler()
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
