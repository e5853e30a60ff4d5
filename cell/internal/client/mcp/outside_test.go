//go:build outside

package mcp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These need the reference servers on PATH, where .ci/tools.sh puts them.

func use(t *testing.T, l *Link, tool, arguments string) Result {
	t.Helper()
	exact, err := Prepare(list(t, l)[tool].Schema, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return call(t, l, tool, string(exact))
}

func everySchemaCompiles(t *testing.T, l *Link) {
	for name, tool := range list(t, l) {
		if tool.Unusable != "" {
			t.Errorf("%s: %s", name, tool.Unusable)
		}
	}
}

func TestTheReferenceFileServer(t *testing.T) {
	dir := t.TempDir()
	l := open(t, Spec{Command: []string{"mcp-server-filesystem", dir}})
	everySchemaCompiles(t, l)
	path := filepath.Join(dir, "note.txt")
	equal(t, use(t, l, "write_file", fmt.Sprintf(`{"path":%q,"content":"<é>\n"}`, path)).IsError, false)
	written, err := os.ReadFile(path)
	equal(t, string(written), "<é>\n")

	equal(t, errors.Join(err, os.WriteFile(path, []byte(strings.Repeat("0123456789", 2_000_000)), 0o600)), nil)
	read := fmt.Sprintf(`{"path":%q}`, path)
	equal(t, strings.HasSuffix(use(t, l, "read_text_file", read).Text, "more than 256 KiB]"), true)
	equal(t, os.Remove(path), nil)
	equal(t, use(t, l, "read_text_file", read).IsError, true)
}

func TestTheReferenceServerOfEverything(t *testing.T) {
	t.Setenv("OTHER_KEY", "not for it")
	l := open(t, Spec{Command: []string{"mcp-server-everything"}, Env: map[string]string{"TOKEN": secret}})
	everySchemaCompiles(t, l)
	for _, c := range [][3]string{
		{"echo", `{"message":"hi"}`, "hi"},
		{"get-sum", `{"a":10.10,"b":1}`, "11.1"},
		{"get-tiny-image", ``, "[image image/png]"},
		{"get-resource-links", `{"count":1}`, "[a link to "},
		{"get-env", ``, `"TOKEN": "[redacted]"`},
	} {
		if r := use(t, l, c[0], c[1]); r.IsError || !strings.Contains(r.Text, c[2]) || strings.Contains(r.Text, "OTHER_KEY") {
			t.Errorf("%s gave %+v", c[0], r)
		}
	}
}
