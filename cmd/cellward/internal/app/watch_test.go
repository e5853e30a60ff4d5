package app

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func TestAKilledServerIsRestartedOnceThoughTheLeaderIsKilledToo(t *testing.T) {
	sh, server := newShell(t), scripted.Process(t.TempDir())
	sh.put("m.yaml", fmt.Sprintf("mcp_servers: [{name: weather, command: %s}]", must(json.Marshal(server.Command()))))
	up := sh.start(fmt.Sprint("up --cells one --manifest m.yaml --port ", sh.port))
	must(fmt.Fprintln(up.stdin, "echo, all is up"))
	up.awaits("echo answered")
	leader := regexp.MustCompile(`n(\d) .* leader`).FindStringSubmatch(sh.ok("", "status"))[1]
	pid := regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(up.stdout.String(), -1)[must(strconv.Atoi(leader))][1]

	check(t, server.Set(scripted.Stall, true))
	check(t, server.Kill())
	eventually(t, "the server is starting again", func() bool { return len(server.Starts()) == 2 })
	sh.ok("Watch unhealthy-tools is red: server weather is unhealthy. Objective ", "status")
	check(t, syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGKILL))
	check(t, server.Set(scripted.Stall, false))
	sh.until("Cured by “restart server weather”", "watch ls")
	if tree := sh.ok("Cured by", "tree --kind intention"); strings.Count(tree, ": restart server weather") != 1 {
		t.Errorf("the tree is %s", tree)
	}

	sh.ok("Watch backlog is red when parked-asks is above 100 for 1m0s",
		"watch add parked-asks above 100 --for 1m --name backlog --yes")
	sh.ok("trust is below 0.95", "watch set trust 95% --yes")
	sh.ok("parked-asks above 100 for 1m0s", "watch ls")
	sh.ok("is removed", "watch rm backlog --yes")
	sh.ok("door-latency", "watch metrics")
	sh.fails(exitUsage, "is not a number", "watch set trust high")
	sh.fails(exitFailed, "there is no metric", "watch add bananas above 1")

	var a struct{ ID string }
	check(t, json.Unmarshal([]byte(sh.ok("", "ask --json echo, hi")), &a))
	sh.ok("Thumbs up for the reply of echo", "thumb "+a.ID+" up")
	sh.ok("1 of 1 thumbs were up", "measurements")
	sh.ok("Grading is off", "grading show")
	sh.fails(exitFailed, "the cell has no mind", "grading on")
	sh.ok("on a red watch", "intention ls --kind kernel")
}
