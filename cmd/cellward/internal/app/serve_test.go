package app

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (sh *shell) get(url string) (status int, body string) {
	response, err := http.Get("http://" + url)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	b, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(b)
}

func (sh *shell) awaitReady(offset int) {
	sh.t.Helper()
	eventually(sh.t, "the node is ready", func() bool {
		status, _ := sh.get(sh.addr(offset) + "/readyz")
		return status == http.StatusOK
	})
}

func (sh *shell) write(name, text string) {
	path := filepath.Join(sh.dir, name)
	check(sh.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(sh.t, os.WriteFile(path, []byte(text), 0o600))
}

func (sh *shell) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(sh.dir, name))))
}

func (sh *shell) exists(name string) bool {
	_, err := os.Stat(filepath.Join(sh.dir, name))
	return err == nil
}

func TestWrongUsageIsStatusTwo(t *testing.T) {
	sh := newShell(t)
	for line, words := range map[string]string{
		"nonsense":                            "unknown command",
		"status --nonsense":                   "unknown flag",
		"ask":                                 "needs some words",
		"show":                                "needs an ask's id",
		"peer":                                "needs one of ls,",
		"world":                               "needs one of run,",
		"login":                               "secret-file",
		"init localhost --secret-file s":      "not HOST:PORT",
		"up --cells one,one":                  "names one twice",
		"bench --clients 0":                   "--clients",
		"serve":                               "needs --dir",
		"serve --dir d --cell Big":            "--cell",
		"serve --dir d --mode staging":        "use dev or prod",
		"serve --dir d --http 4600":           "takes HOST:PORT",
		"serve --dir d --http 0.0.0.0:4600":   "or --insecure-http",
		"serve --dir d --tls-cert c":          "go together",
		"serve --dir d --peer two":            "not NAME=HOST:PORT",
		"serve --dir d --peer one=host:1":     "this cell's own name",
		"serve --dir d --peer two=key@host:1": "did",
		"serve --dir d --public-url cell":     "is not a URL",
	} {
		sh.fails(exitUsage, words, line)
	}
	if sh.exists("d") {
		t.Fatal("wrong usage made a directory")
	}
}

func TestCanonAndVersion(t *testing.T) {
	var out, said bytes.Buffer
	if run(t.Context(), "devel", []string{"canon"}, strings.NewReader(`{"b": 1.0, "a": "é"}`), &out, &said) != exitDone ||
		out.String() != `{"a":"\u00e9","b":1.0}` {
		t.Fatalf("got %q, %q", &out, &said)
	}
	if run(t.Context(), "devel", []string{"canon"}, strings.NewReader(`{"a": 1, "a": 2}`), &out, &said) != exitFailed ||
		!strings.Contains(said.String(), `"a"`) {
		t.Fatalf("got %q", &said)
	}
	newShell(t).ok(`"go":"go1.`, "version --json")
}

func TestServeRefusesBadInputAndTouchesNothing(t *testing.T) {
	sh := newShell(t)
	founder := sh.start("serve --dir a --node first --log-format json --pprof --metrics " + sh.addr(300) + sh.ports(0))
	sh.awaitReady(0)
	door := " --seat-file a/owner.seat --url " + sh.addr(0)
	sh.ok("Noted", "ask remember that the boiler is in the cellar"+door)
	_, metrics := sh.get(sh.addr(300) + "/metrics")
	for _, sample := range []string{
		"cellward_raft_is_leader 1", "cellward_asks_total 1", `cellward_door_seconds_count{code="OK",method="CreateAsk"} 1`,
	} {
		if !strings.Contains(metrics, sample) {
			t.Errorf("the metrics lack %s", sample)
		}
	}
	if status, _ := sh.get(sh.addr(300) + "/debug/pprof/heap"); status != http.StatusOK {
		t.Errorf("pprof gave %d", status)
	}

	for flag, offset := range map[string]int{"--http": 0, "--cluster": 100, "--seam": 200, "--metrics": 300} {
		sh.fails(exitFailed, "is in use; stop what has it, or choose another with "+flag,
			"serve --dir b"+sh.ports(1)+flag+" "+sh.addr(offset))
	}
	if sh.exists("b") {
		t.Error("a port in use left a directory behind")
	}
	sh.write("wrong", "not the secret of that cell")
	sh.write("short", "secret")
	sh.write("photos/holiday.jpg", "sun")
	sh.fails(exitFailed, "is locked", "serve --dir a"+sh.ports(1))
	sh.fails(exitFailed, "is not empty", "serve --dir photos"+sh.ports(1))
	sh.fails(exitFailed, "is not a directory", "serve --dir wrong"+sh.ports(1))
	sh.fails(exitFailed, "16", "serve --dir b --secret-file short"+sh.ports(1))
	sh.fails(exitFailed, "wrong secret", "serve --dir b --secret-file wrong --join "+sh.addr(100)+sh.ports(1))
	sh.fails(exitFailed, "already belongs", "init --secret-file a/cell.secret "+sh.addr(100))
	sh.fails(exitFailed, "is not a node's cluster port", "init --secret-file a/cell.secret "+sh.addr(0))
	if sh.exists("photos/cell.secret") {
		t.Error("a foreign directory was written to")
	}
	// Noise on each port is no harm.
	for offset, network := range map[int]string{0: "tcp", 100: "tcp", 200: "udp"} {
		conn := must(net.Dial(network, sh.addr(offset)))
		must(conn.Write(bytes.Repeat([]byte("PRI \xff\x00"), 200)))
		check(t, conn.Close())
	}
	if founder.awaits(`"msg":"serving"`).interrupt() != exitDone {
		t.Fatal(founder)
	}

	identity := sh.read("a/node.json")
	sh.fails(exitFailed, "wrong secret", "serve --dir a --secret-file wrong"+sh.ports(0))
	sh.fails(exitFailed, "whose secret is not at", "serve --dir a --secret-file missing"+sh.ports(0))
	sh.write("a/node.json", strings.Replace(identity, `"format": 2`, `"format": 99`, 1))
	sh.fails(exitFailed, "run a newer cellward", "serve --dir a"+sh.ports(0))
	sh.write("a/node.json", identity)

	sh.env = append(sh.env, "CELLWARD_DIR=a", "CELLWARD_HTTP="+sh.addr(0),
		"CELLWARD_URL="+sh.addr(0), "CELLWARD_SEAT="+sh.read("a/owner.seat"))
	sh.start("serve --cluster " + sh.addr(101) + " --seam " + sh.addr(201))
	sh.awaitReady(0)
	sh.ok("cellar", "ask where is the boiler?")
	sh.ok("first", "node ls")
}

func TestAnOperatorsBadDay(t *testing.T) {
	sh := newShell(t)
	join := fmt.Sprintf("--secret-file secret --join %s,%s,%s", sh.addr(100), sh.addr(101), sh.addr(102))
	serve := func(i int) *job {
		return sh.start(fmt.Sprintf("serve --dir n%d --node n%[1]d %s%s", i, join, sh.ports(i)))
	}
	nodes := []*job{serve(0).awaits("waiting for the cell's secret"), serve(1), serve(2)}
	sh.write("secret", "a secret that an operator made up\n")
	sh.ok("Cell one is founded", "init --secret-file secret "+sh.addr(100))
	for i := range nodes {
		sh.awaitReady(i)
	}
	sh.ok("Seated as owner", fmt.Sprintf("login --secret-file secret --url %s,%s,%s", sh.addr(0), sh.addr(1), sh.addr(2)))
	sh.ok("Noted", "ask remember that the boiler is in the cellar")
	did := regexp.MustCompile(`did:key:\w+`).FindString(sh.ok("", "status"))

	// The leader is told to stop, and hands over. Wiped, it joins and founds nothing.
	sh.ok("n0 leads", "node transfer n0")
	if nodes[0].interrupt() != exitDone || !strings.Contains(nodes[0].stderr.String(), "handed over the lead") {
		t.Fatal(nodes[0])
	}
	check(t, os.RemoveAll(filepath.Join(sh.dir, "n0")))
	nodes[0] = serve(0)
	sh.awaitReady(0)
	sh.ok(did, "status --url "+sh.addr(0))
	sh.ok("Wrote backup", "backup backup")
	piped := sh.ok("", "backup -")
	sh.write("piped", piped)
	sh.ok("a whole backup of cell one ("+did, "backup verify piped --secret-file secret")
	sh.write("torn", piped[:len(piped)-1])
	sh.fails(exitFailed, "cut short or damaged", "backup verify torn --secret-file secret")
	sh.write("wrong", strings.Repeat("x", 32))
	sh.fails(exitFailed, "wrong secret", "backup verify piped --secret-file wrong")
	if strings.Contains(piped, "boiler") {
		t.Error("the backup has a note in clear")
	}
	sh.ok("Noted", "ask remember that the fuse box is upstairs --url "+sh.addr(2))

	// Two of three are lost for good.
	sh.ok("n2 leads", "node transfer n2")
	for _, n := range nodes {
		check(t, n.cmd.Process.Kill())
		n.status()
	}
	sh.ok("rebuilt", "node recover --dir n2 --secret-file secret")
	recovered := sh.start("serve --dir n2 --secret-file secret" + sh.ports(3))
	sh.awaitReady(3)
	sh.ok(did, "status --seat-file n2/owner.seat --url "+sh.addr(3))
	sh.ok("upstairs", "ask where is the fuse box? --seat-file n2/owner.seat --url "+sh.addr(3))
	recovered.interrupt()

	// Then so is the last.
	sh.fails(exitFailed, "cut short or damaged", "restore torn --dir new --secret-file secret")
	sh.fails(exitFailed, "wrong secret", "restore backup --dir new --secret-file wrong")
	sh.fails(exitFailed, "not a cellward backup", "restore wrong --dir new --secret-file secret")
	if sh.exists("new") {
		t.Fatal("a refused restore wrote something")
	}
	sh.ok("rebuilt", "restore backup --dir new --secret-file secret")
	sh.start("serve --dir new --node fresh --secret-file secret" + sh.ports(4))
	sh.awaitReady(4)
	sh.ok(did, "status --seat-file new/owner.seat --url "+sh.addr(4))
	sh.ok("cellar", "ask where is the boiler? --seat-file new/owner.seat --url "+sh.addr(4))
}

func TestBenchReportsEachLoad(t *testing.T) {
	report := newShell(t).ok(`"peak_node_mib":`, "bench --json --nodes 1 --clients 2 --duration 1s")
	for _, load := range []string{"local", "cross-cell"} {
		if !regexp.MustCompile(`"load":"` + load + `","clients":2,"per_second":[1-9]`).MatchString(report) {
			t.Errorf("no %s asks finished: %s", load, report)
		}
	}
}
