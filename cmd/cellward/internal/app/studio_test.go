package app

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scripted"
)

func TestADraftIsTriedSeatedAndWithdrawn(t *testing.T) {
	sh, model := newShell(t), scripted.NewModel(func(req scripted.Request) scripted.Reply {
		if strings.Contains(req.System, "Begin your answer with PASS") {
			return scripted.Reply{Text: "PASS"}
		} else if strings.Contains(req.Asked(), "valid_actions") {
			return scripted.Reply{Text: "sprint"}
		}
		return scripted.Reply{Text: "I run."}
	})
	sh.start(fmt.Sprint("up --cells one --nodes 1 --model m --port ", sh.port),
		"--mind", serveHTTP(t, model)).awaits("Try:")
	examples := must(filepath.Abs(repo + "/docs/examples"))
	promote := func(version string) {
		t.Helper()
		sh.ok("Cut version "+version+" of runner", "draft put-to-work runner --yes")
		sh.ok("grader: pass. It passes 2 of 2 golden cases", "experiment show runner --wait")
		sh.ok("Version "+version+" of runner stands at the universe", "body promote runner --yes")
	}

	sh.fails(exitUsage, "put needs -f", "draft put")
	sh.put("bad.yaml", "name: runner\npromt: Run.\n")
	sh.fails(exitFailed, "bad.yaml, line 2: ", "draft put -f bad.yaml")
	sh.ok("Revision 1 of runner", "draft put -f", examples+"/studio/runner.yaml", examples+"/worlds/race.json")
	promote("1")
	sh.ok("I run.", "ask runner, what do you do?")
	sh.ok("passes 2 of 2", "body harness runner")

	// What show prints, put takes, and the world's file is inherited.
	sh.put("next.yaml", strings.Replace(sh.ok("name: runner", "draft show runner"), "friendly", "short", 1))
	sh.ok("Revision 2 of runner", "draft put -f next.yaml")
	promote("2")
	sh.ok("2, beside 1", "experiment ls")
	sh.ok("version 2, the same", "draft ls")
	sh.ok("stood", "body versions runner")
	sh.ok("Version 1 of runner stands", "body return runner 1 --yes")
	sh.fails(exitUsage, "the version is a number", "body return runner first")

	sh.ok("runner is rested", "body rest runner --yes")
	sh.fails(exitFailed, "runner is rested", "ask runner, hello")
	sh.ok("runner is decommissioned", "body decommission runner --yes")
	sh.ok("Version 1 of runner stands", "body restore runner --yes")
	sh.ok("off the bench", "draft rm runner")
	sh.fails(exitFailed, "there is no draft", "draft rm runner")
}
