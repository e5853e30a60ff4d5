package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Available reports whether this system has a sandbox.
func Available() bool {
	_, err := os.Stat(sandboxExec)
	return err == nil
}

// command writes a profile in which the last rule that matches wins. Paths go in as parameters, so none needs quoting.
func (p Policy) command(program string, argv, env []string) (*exec.Cmd, error) {
	profile := `(version 1) (allow default) (deny process-info*) (allow process-info* (target same-sandbox))
(deny signal) (allow signal (target same-sandbox)) (deny sysctl-read (sysctl-name-prefix "kern.procargs"))`
	var args []string
	rule := func(verdict string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args))
			args = append(args, "-D", name+"="+path)
			profile += fmt.Sprintf("\n(%s (subpath (param %q)))", verdict, name)
		}
	}
	if p.Narrow {
		profile += "\n" + `(deny file-read-data file-write*) (allow file-read-data (literal "/"))`
		rule("allow file-read-data", p.Read)
		rule("allow file-read-data file-write*", p.Write)
	}
	if p.Narrow && !p.Network {
		profile += "\n(deny network*)"
	}
	rule("deny file-read* file-read-data file-write*", p.Hidden)
	cmd := exec.Command(sandboxExec, slices.Concat(args, []string{"-p", profile, program}, argv[1:])...)
	cmd.Env = env
	return cmd, nil
}
