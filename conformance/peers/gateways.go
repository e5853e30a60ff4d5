package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
)

// This file is the systems that stand between MCP clients and the echo server.

// callEcho gives each client a session and a connection of its own, which it keeps.
func callEcho(life context.Context, s *site, url, token, tool string) load.Operation {
	var sessions sync.Map // *mcp.ClientSession by client
	s.onClose(func() {
		for _, session := range sessions.Range {
			_ = session.(*mcp.ClientSession).Close()
		}
	})
	connect := func(client int) (*mcp.ClientSession, error) {
		if session, ok := sessions.Load(client); ok {
			return session.(*mcp.ClientSession), nil
		}
		bearer := &oauth2.Transport{
			Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}),
			Base:   &http.Transport{DisableCompression: true},
		}
		transport := &mcp.StreamableClientTransport{
			Endpoint: url, HTTPClient: &http.Client{Transport: bearer}, DisableStandaloneSSE: true,
		}
		options := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "load", Version: "1"}, nil).Connect(life, transport, options)
		if err == nil {
			sessions.Store(client, session)
		}
		return session, err
	}
	return func(ctx context.Context, client int, payload string) error {
		session, err := connect(client)
		if err != nil {
			return err
		}
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: echoed{payload}})
		if err != nil {
			return err
		}
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				return checkEcho(payload, text.Text)
			}
		}
		return errors.New("the result has no text")
	}
}

func awaitEcho(ctx context.Context, s *site, name string, call load.Operation) (*running, error) {
	err := s.await(ctx, func(ctx context.Context) error { return call(ctx, 0, load.Payload()) })
	return &running{loads: []namedLoad{{name: name, do: call}}}, err
}

// contextForgeSettings turn off all that it would record, limit or report.
const contextForgeSettings = `HOST=127.0.0.1 DATABASE_URL=sqlite:///cf.db SSRF_ALLOW_LOCALHOST=true
USE_STATEFUL_SESSIONS=true RATE_LIMITING_ENABLED=false RATE_LIMITING_REDIS_ENABLED=false CACHE_TYPE=memory
COMPRESSION_ENABLED=false LOG_LEVEL=ERROR DISABLE_ACCESS_LOG=true PLUGINS_ENABLED=false
OTEL_ENABLE_OBSERVABILITY=false ENABLE_METRICS=false DB_METRICS_RECORDING_ENABLED=false
TOKEN_USAGE_LOGGING_ENABLED=false METRICS_AGGREGATION_ENABLED=false PERFORMANCE_TRACKING_ENABLED=false
MCPGATEWAY_CATALOG_ENABLED=false MCPGATEWAY_A2A_ENABLED=false LLMCHAT_ENABLED=false`

func startContextForge(ctx context.Context, s *site) (*running, error) {
	up, err := serveUpstream(s)
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	url := "http://" + addresses[0]
	_, port, _ := strings.Cut(addresses[0], ":")
	env := append(strings.Fields(contextForgeSettings), "PORT="+port, "APP_DOMAIN="+url)
	for _, secret := range []string{
		"JWT_SECRET_KEY", "AUTH_ENCRYPTION_SECRET", "CSRF_SECRET_KEY",
		"PLATFORM_ADMIN_PASSWORD", "DEFAULT_USER_PASSWORD", "BASIC_AUTH_PASSWORD",
	} {
		env = append(env, secret+"="+rand.Text()+"-a1-"+rand.Text())
	}
	err = s.serve(ctx, env, "uvicorn", "mcpgateway.main:app", "--host", "127.0.0.1", "--port", port, "--workers", "2",
		"--loop", "uvloop", "--http", "httptools", "--no-access-log", "--log-level", "error",
		"--timeout-keep-alive", "120", "--timeout-worker-healthcheck", "120")
	if err != nil {
		return nil, err
	}
	s.onClose(s.servers[0].stop) // or its workers would outlive it
	printed, err := s.command(ctx, env, "python", "-m", "mcpgateway.utils.create_jwt_token",
		"-u", "admin@example.com", "--admin", "-e", "600").Output()
	if err != nil {
		return nil, fmt.Errorf("make a token: %w", err)
	}
	token := strings.TrimSpace(string(printed))
	web, server := newWeb(s), map[string]string{"name": "up", "url": up.toolURL, "transport": "STREAMABLEHTTP"}
	err = s.await(ctx, func(ctx context.Context) error {
		return web.post(ctx, url+"/gateways", server, new(any), "Authorization", "Bearer "+token)
	})
	if err != nil {
		return nil, fmt.Errorf("register the echo server: %w", err)
	}
	return awaitEcho(ctx, s, report.ContextForgeCalls, callEcho(ctx, s, url+"/mcp/", token, "up-echo"))
}

const liteLLMSettings = `
model_list: []
mcp_servers: {up: {url: %q, transport: http}}
litellm_settings: {telemetry: false}
general_settings: {master_key: %q, disable_spend_logs: true}
`

func startLiteLLM(ctx context.Context, s *site) (*running, error) {
	up, err := serveUpstream(s)
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	key, settings := "sk-"+rand.Text(), filepath.Join(s.dir, "litellm.yaml")
	if err := os.WriteFile(settings, fmt.Appendf(nil, liteLLMSettings, up.toolURL, key), 0o600); err != nil {
		return nil, err
	}
	logging := filepath.Join(s.dir, "logging.json") // which has no access log
	if err := os.WriteFile(logging, []byte(`{"version": 1, "disable_existing_loggers": true}`), 0o600); err != nil {
		return nil, err
	}
	host, port, _ := strings.Cut(addresses[0], ":")
	err = s.serve(ctx, liteLLMOffline, "litellm", "--config", settings, "--host", host, "--port", port,
		"--num_workers", "2", "--telemetry", "False", "--keepalive_timeout", "120", "--log_config", logging)
	if err != nil {
		return nil, err
	}
	s.onClose(s.servers[0].stop) // or its workers would outlive it
	return awaitEcho(ctx, s, report.LiteLLMCalls, callEcho(ctx, s, "http://"+addresses[0]+"/mcp/", key, "up-echo"))
}

// liteLLMOffline keeps it from fetching anything as it starts. Whatever else it tries goes to a closed port.
var liteLLMOffline = []string{
	"LITELLM_LOG=ERROR", "LITELLM_MODE=PRODUCTION", "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_AUTOROUTER_PRESETS=True",
	"LITELLM_LOCAL_POLICY_TEMPLATES=True",
	"HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=127.0.0.1",
}
