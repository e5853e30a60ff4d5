//go:build netns

package netns

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"
)

// assignments returns the NAME=VALUE lines of a unit or an environment file.
func assignments(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, "=") && !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// A unit is the settings of deploy/systemd/cellward.service.
type unit map[string]string

const credentials = "/run/credentials/cellward.service"

func readUnit(t *testing.T) unit {
	u := unit{}
	for _, line := range assignments(readRepo(t, "deploy/systemd/cellward.service")) {
		name, value, _ := strings.Cut(line, "=")
		u[name] = strings.ReplaceAll(value, "${CREDENTIALS_DIRECTORY}", credentials)
	}
	if u["User"] == "" || u["User"] == "root" || u["ProtectSystem"] != "strict" {
		t.Fatal("the unit must run as a user of its own, on a read-only system")
	}
	return u
}

func (u unit) number(t *testing.T, name string, base int) int {
	n, err := strconv.ParseInt(u[name], base, 0)
	must(t, err)
	return int(n)
}

func (u unit) credential() string {
	name, _, _ := strings.Cut(u["LoadCredential"], ":")
	return name
}

func (u unit) commandLine() []string { return strings.Fields(u["ExecStart"]) }

// install sets a machine up as systemd would, with the example's settings for
// that machine changed as an operator would.
func (u unit) install(n *network, node, secret string) *host {
	const id = 990
	t := n.t
	settings := strings.NewReplacer("NODE=a", "NODE="+node, "CLUSTER=a.",
		"CLUSTER="+node+".", "SEAM=a.", "SEAM="+node+".").
		Replace(readRepo(t, path.Join("deploy/systemd", path.Base(u["EnvironmentFile"]))))
	h := n.newHost(node+".one.example", account{
		uid: id, gid: id, dir: "/", env: append(assignments(settings), "HOME=/home"),
	})
	h.mount(newSecretDir(t, u.credential(), secret, id, 0, 0o400), credentials, true)
	h.mount(newDir(t, id, id, fs.FileMode(u.number(t, "StateDirectoryMode", 8))),
		path.Join("/var/lib", u["StateDirectory"]), false)
	h.mount(newDir(t, id, id, 0o700), "/home", false) // for the operator's seat
	return h
}

func TestSystemdUnit(t *testing.T) {
	u, network, secret := readUnit(t), newNetwork(t), rand.Text()
	secretFile := path.Join(credentials, u.credential())
	machines := []*host{u.install(network, "a", secret), u.install(network, "b", secret), u.install(network, "c", secret)}
	var running []*process
	for _, m := range machines {
		running = append(running, m.start(u.commandLine()...))
	}
	a := machines[0]
	a.run("cellward", "init", "127.0.0.1:4700", "--secret-file", secretFile)
	for _, m := range machines {
		m.await("wget", "-qO-", "http://127.0.0.1:4600/readyz")
	}
	a.run("cellward", "login", "--secret-file", secretFile)
	first := a.awaitWhole()
	a.tell("librarian")

	t.Log("each machine restarts in turn")
	for i, m := range machines {
		stop(time.Duration(u.number(t, "TimeoutStopSec", 10))*time.Second, running[i])
		m.start(u.commandLine()...)
		m.await("wget", "-qO-", "http://127.0.0.1:4600/readyz")
	}
	a.wantSameCell(first, "librarian")

	t.Log("a wrong setting ends in the status that is not restarted")
	_, err := a.try(append([]string{"env", "CELLWARD_MODE=production"}, u.commandLine()...)...)
	exit := new(exec.ExitError)
	if !errors.As(err, &exit) || exit.ExitCode() != u.number(t, "RestartPreventExitStatus", 10) {
		t.Fatalf("got %v, want status %s", err, u["RestartPreventExitStatus"])
	}
}
