package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release script. Other builds take the module's.
var version string

func buildVersion() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return cmp.Or(version, module, "devel")
}

func newVersion() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: takes()}
	out := newPrinter(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := map[string]string{"version": buildVersion(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
		return out.say(v, "cellward %s (%s, %s)", v["version"], v["go"], v["platform"])
	}
	return cmd
}
