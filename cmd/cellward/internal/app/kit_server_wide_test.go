//go:build wide && linux

package app

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// kitTools returns a server with the tools that the kit's scenarios for servers call.
func kitTools() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "kit"}, nil)
	add := func(name, schema string, takes time.Duration, result mcp.CallToolResult) {
		tool := &mcp.Tool{Name: name, Description: "For the kit.", InputSchema: json.RawMessage(schema)}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			time.Sleep(takes)
			return new(result), nil
		})
	}
	const anyObject = `{"type":"object"}`
	of := func(content ...mcp.Content) mcp.CallToolResult { return mcp.CallToolResult{Content: content} }
	text := &mcp.TextContent{Text: "Some text."}
	image := &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")}
	resource := &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://a", MIMEType: "text/plain", Text: "a"}}
	add("test_simple_text", anyObject, 0, of(text))
	add("test_image_content", anyObject, 0, of(image))
	add("test_audio_content", anyObject, 0, of(&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}))
	add("test_embedded_resource", anyObject, 0, of(resource))
	add("test_multiple_content_types", anyObject, 0, of(text, image, resource))
	add("test_error_handling", anyObject, 0, mcp.CallToolResult{Content: []mcp.Content{text}, IsError: true})
	add("test_logging_tool", anyObject, 0, of(text))
	add("test_streaming_elicitation", anyObject, 0, of(text))
	add("json_schema_2020_12_tool", `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
		"$defs":{"address":{"$anchor":"here","type":"object"}},"additionalProperties":false,
		"allOf":[{"anyOf":[{}]}],"if":{"required":["a"]},"then":{},"else":{}}`, 0, of(text))
	add("test_tool_with_progress", anyObject, 3500*time.Millisecond, of(text))
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// forTheKit stands before a toolset, since the kit sends no token and has its own names for tools.
func forTheKit(door, token string) http.Handler {
	const served = "s__$0"
	kitTool := regexp.MustCompile(`\b(test_|json_schema_)`)
	return &httputil.ReverseProxy{
		FlushInterval: -1,
		ModifyResponse: func(res *http.Response) error {
			if res.Request.Header.Get("X-Lists") == "" {
				return nil
			}
			defer res.Body.Close()
			body, err := io.ReadAll(res.Body)
			res.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(`"s__`), []byte(`"`))))
			res.ContentLength = -1
			res.Header.Del("Content-Length")
			return err
		},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(door)))
			r.Out.Host = r.In.Host
			r.Out.Header.Set("Authorization", "Bearer "+token)
			if name := r.In.Header.Get("Mcp-Name"); name != "" {
				r.Out.Header.Set("Mcp-Name", kitTool.ReplaceAllString(name, served))
			}
			body := kitTool.ReplaceAll(must(io.ReadAll(r.In.Body)), []byte(served))
			if bytes.Contains(body, []byte(`"tools/list"`)) {
				r.Out.Header.Set("X-Lists", "yes")
			}
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			r.Out.Header.Set("Content-Length", strconv.Itoa(len(body)))
		},
	}
}

var kitFailure = regexp.MustCompile(`\[([\w-]+) *\] \S*FAILURE.*`)

func TestAToolsetPassesTheKitsChecksOrTheManualNamesThem(t *testing.T) {
	manual := string(must(os.ReadFile("../../../../docs/toolsets.md")))
	sh := newWideShell(t)
	sh.put("m.yaml", "mcp_servers: [{name: s, url: '"+serveHTTP(t, kitTools())+"'}]\n"+
		"toolsets: [{name: desk, tools: [s/*]}]\npolicies: [{name: free, tools: [s/*], class: routine}]")
	sh.start(fmt.Sprint("up --cells one --nodes 1 --manifest m.yaml --port ", sh.port)).awaits("Try:")
	door := serveHTTP(t, forTheKit("http://"+sh.addr(0), sh.agentToken())) + "/mcp/desk"
	both := []string{
		"tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-audio", "tools-call-embedded-resource",
		"tools-call-mixed-content", "tools-call-error", "tools-call-with-progress", "dns-rebinding-protection",
		"server-sse-multiple-streams", "json-schema-2020-12",
	}
	for revision, own := range map[string][]string{
		"2025-11-25": {"server-initialize", "server-session-lifecycle", "ping"},
		"2026-07-28": {"server-stateless", "caching", "http-header-validation"},
	} {
		for _, scenario := range append(own, both...) {
			kit := sh.other("conformance", "server", "--url", door, "--scenario", scenario, "--spec-version", revision)
			passed := kit.status() == 0
			failures := kitFailure.FindAllStringSubmatch(kit.stdout.String(), -1)
			if !passed && failures == nil {
				t.Errorf("%s at %s: %s", scenario, revision, kit)
			}
			for _, failure := range failures {
				if !strings.Contains(manual, "`"+failure[1]+"`") {
					t.Errorf("%s at %s fails %s, which the manual does not name", scenario, revision, failure[0])
				}
			}
		}
	}
}
