package app

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
)

// buildVersion returns the version that a release was given. Other builds take the module's.
func buildVersion(release string) string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "devel")
}

func newVersion(version string) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: command.Takes()}
	out := command.NewPrinter(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := map[string]string{"version": version, "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
		return out.Say(v, "cellward %s (%s, %s)", v["version"], v["go"], v["platform"])
	}
	return cmd
}
