//go:build wide && linux

package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func installedProgram(environment, name string) string {
	return filepath.Join(os.Getenv("CELLWARD_SERVERS"), environment, "bin", name)
}

func (sh *shell) ownerSeat() string {
	return strings.TrimSpace(string(must(os.ReadFile(sh.dir + "/.cellward/one/owner.seat"))))
}

func TestAStockGeneratorsClientWalksTheFirstHour(t *testing.T) {
	sh := newWideShell(t)
	sh.env = append(sh.env, "PYTHONPATH="+sh.dir, "PATH="+installedProgram("generator", "")+":"+os.Getenv("PATH"))
	sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	door := "http://" + sh.addr(0)
	generator := sh.other(installedProgram("generator", "openapi-python-client"),
		"generate", "--url", door+"/openapi.json", "--meta", "none", "--fail-on-warning")
	if generator.status() != 0 {
		t.Fatal(generator)
	}
	walk := sh.other(installedProgram("generator", "python"), script("clients/first_hour.py"), door, sh.ownerSeat())
	walk.awaits("walked")
}

func TestSchemathesisFindsNoResponseThatTheDescriptionForbids(t *testing.T) {
	sh := newWideShell(t)
	sh.start(fmt.Sprint("up --nodes 1 --port ", sh.port)).awaits("Try:")
	sh.ok("", "ask", "librarian@two, remember that it rains")
	sh.ok("", "ask", "echo, every hour, hello")
	sh.ok("", "level open f:ops")
	// The feed never ends. The other doors could end the seat, or have the cell dial an address that was made up.
	const leftOut = `^/v1/(feed|people:leave|seats/.*|peers.*|minds/.*:check|servers/.*:login|holds.*:confirm)$`
	run := sh.other(installedProgram("schemathesis", "schemathesis"), "run", "http://"+sh.addr(0)+"/openapi.json",
		"--header", "Authorization: Bearer "+sh.ownerSeat(), "--exclude-path-regex", leftOut,
		"--checks", "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
		"--phases", "examples,fuzzing", "--max-examples", "10", "--seed", "1", "--rate-limit", "80/s",
		"--suppress-health-check", "all", "--no-color")
	if run.status() != 0 {
		t.Fatal(run)
	}
	t.Log(run.stdout.String())
}
