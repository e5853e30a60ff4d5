package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

const secret = `hush-"hush"-<1>`

// TestMain lets the test binary play a server, or a node that holds one.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	var err error
	switch os.Args[1] {
	case "server":
		err = newServer(context.Background()).ServeStdio(context.Background())
	case "node":
		if _, err = Open(context.Background(), launcher(os.Args[2])); err == nil {
			fmt.Println("open")
			_, err = bufio.NewReader(os.Stdin).ReadByte()
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// newServer's calls all end with life.
func newServer(life context.Context) *scripted.MCP {
	server := scripted.NewMCP()
	for _, tool := range []scripted.Tool{
		{Name: "echo"},
		{Name: "fail", Run: func(context.Context, []byte) (string, error) { return "", errors.New("no, " + secret) }},
		{Name: "env", Run: func(context.Context, []byte) (string, error) { return strings.Join(os.Environ(), "\n"), nil }},
		{
			Name: "change", Run: func(context.Context, []byte) (string, error) {
				server.Set(scripted.Tool{Name: "echo"})
				return "", nil
			},
		},
		{Name: "hang", Run: func(ctx context.Context, _ []byte) (string, error) {
			server.Remove("env") // The notice tells the client that the call has begun.
			select {
			case <-ctx.Done():
			case <-life.Done():
			}
			return "", ctx.Err()
		}},
		{Name: "die", Run: func(context.Context, []byte) (string, error) {
			fmt.Fprintln(os.Stderr, "bad token", secret)
			os.Exit(3)
			return "", nil
		}},
		{Name: "big", Run: func(_ context.Context, arguments []byte) (string, error) {
			n, err := strconv.Atoi(strings.Trim(string(arguments), `{"n:}`))
			line := strings.Repeat("text ", 200) + "with \"é\" and \\ in it\n"
			return strings.Repeat(line, n/len(line)+1), err
		}},
	} {
		tool.Schema = `{"type":"object","properties":{"n":{"maximum":9007199254740993},"d":{"default":1}}}`
		server.Set(tool)
	}
	for i := range 101 {
		server.Set(scripted.Tool{Name: fmt.Sprint("t", i)})
	}
	return server
}

// shell runs a script in which "$0" is the test binary.
func shell(script string, args ...string) Spec {
	return Spec{
		Command: append([]string{"sh", "-c", script, os.Args[0]}, args...), Env: map[string]string{"TOKEN": secret},
	}
}

func child() Spec { return shell(`exec "$0" server`) }

func serve(t *testing.T, h http.Handler) Spec {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return Spec{URL: server.URL, Headers: map[string]string{"Authorization": "Bearer " + secret, "Idempotency-Key": "k"}}
}

func open(t *testing.T, spec Spec) *Link {
	t.Helper()
	l, err := Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

func eachWire(t *testing.T, test func(t *testing.T, l *Link)) {
	t.Run("stdio", func(t *testing.T) { test(t, open(t, child())) })
	t.Run("http", func(t *testing.T) { test(t, open(t, serve(t, newServer(t.Context())))) })
	t.Run("legacy", func(t *testing.T) { test(t, open(t, serve(t, newServer(t.Context()).Legacy()))) })
	t.Run("stateless", func(t *testing.T) { test(t, open(t, serve(t, newServer(t.Context()).Stateless()))) })
}

func call(t *testing.T, l *Link, tool, arguments string) Result {
	t.Helper()
	r, err := l.Call(t.Context(), tool, []byte(arguments), nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func list(t *testing.T, l *Link) map[string]Tool {
	t.Helper()
	tools, err := l.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]Tool{}
	for _, tool := range tools {
		named[tool.Name] = tool
	}
	return named
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got error %v, want one with %q and without the secret", err, words)
	}
}

func unknown(t *testing.T, err error) {
	t.Helper()
	if err == nil || errors.Is(err, ErrNotSent) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
}
