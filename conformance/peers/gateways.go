package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/cellward/cellward/conformance/peers/load"
	"github.com/cellward/cellward/conformance/peers/report"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// gateways stand between MCP clients and one echo server, which lives in this process with the clients.
var gateways = []system{
	{"cellward", []string{"cellward", "version"}, startToolset},
	{"contextforge", []string{"mcpgateway", "--version"}, startContextForge},
}

type echoed struct {
	Text string `json:"text"`
}

func serveEcho(s *site) (url string, err error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "up", Version: "1"}, nil)
	tool := &mcp.Tool{
		Name: "echo", Description: "Gives the text back.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`),
	}
	server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var said echoed
		err := json.Unmarshal(req.Params.Arguments, &said)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: said.Text}}}, err
	})
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	web := &http.Server{
		Handler:           mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { _ = web.Serve(ln) }() // until it is closed
	s.onClose(func() { _ = web.Close() })
	return "http://" + ln.Addr().String() + "/mcp", nil
}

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

const toolsetManifest = `
mcp_servers: [{name: up, url: %q, classes: {echo: routine}}]
toolsets: [{name: desk, tools: [up/echo]}]`

func startToolset(ctx context.Context, s *site) (*running, error) {
	echo, err := serveEcho(s)
	if err != nil {
		return nil, err
	}
	manifest := filepath.Join(s.dir, "manifest.yaml")
	if err := os.WriteFile(manifest, fmt.Appendf(nil, toolsetManifest, echo), 0o600); err != nil {
		return nil, err
	}
	c, leader, err := startCell(ctx, s, "--manifest", manifest)
	if err != nil {
		return nil, err
	}
	issued, err := c.doors[leader].CreateToken(ctx, &cellwardv1.CreateTokenRequest{})
	if err != nil {
		return nil, err
	}
	return awaitEcho(ctx, s, report.ToolsetCalls, callEcho(ctx, s, c.urls[leader]+"/mcp/desk", issued.Token, "up__echo"))
}

// contextForgeSettings turn off all that it would record, limit or report.
const contextForgeSettings = `HOST=127.0.0.1 DATABASE_URL=sqlite:///cf.db SSRF_ALLOW_LOCALHOST=true
USE_STATEFUL_SESSIONS=true RATE_LIMITING_ENABLED=false RATE_LIMITING_REDIS_ENABLED=false CACHE_TYPE=memory
COMPRESSION_ENABLED=false LOG_LEVEL=ERROR DISABLE_ACCESS_LOG=true PLUGINS_ENABLED=false
OTEL_ENABLE_OBSERVABILITY=false ENABLE_METRICS=false DB_METRICS_RECORDING_ENABLED=false
TOKEN_USAGE_LOGGING_ENABLED=false METRICS_AGGREGATION_ENABLED=false PERFORMANCE_TRACKING_ENABLED=false
MCPGATEWAY_CATALOG_ENABLED=false MCPGATEWAY_A2A_ENABLED=false LLMCHAT_ENABLED=false`

func startContextForge(ctx context.Context, s *site) (*running, error) {
	echo, err := serveEcho(s)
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
	web, upstream := newWeb(s), map[string]string{"name": "up", "url": echo, "transport": "STREAMABLEHTTP"}
	err = s.await(ctx, func(ctx context.Context) error {
		return web.post(ctx, url+"/gateways", upstream, new(any), "Authorization", "Bearer "+token)
	})
	if err != nil {
		return nil, fmt.Errorf("register the echo server: %w", err)
	}
	return awaitEcho(ctx, s, report.ContextForgeCalls, callEcho(ctx, s, url+"/mcp/", token, "up-echo"))
}
