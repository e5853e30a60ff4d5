package app

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestADeadNodeReadsDownAndThePageLinksToALiveOne(t *testing.T) {
	sh := newShell(t)
	up := sh.start(fmt.Sprint("up --cells one --port ", sh.port)).awaits("#link=")
	first := regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(up.stdout.String())[1]
	check(t, syscall.Kill(must(strconv.Atoi(first)), syscall.SIGKILL))

	status := sh.ok("leader", "status")
	if !regexp.MustCompile(`n0 +`+sh.addr(0)+` +down`).MatchString(status) || strings.Count(status, "down") != 1 {
		t.Errorf("status says:\n%s", status)
	}
	if link := sh.ok("#link=", "page"); strings.Contains(link, sh.addr(0)) {
		t.Errorf("the link is to the dead node: %s", link)
	}
}
