package cell_test

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/cellward/cellward/conformance/scenario"
)

// TestScenarios runs the scenarios of the packages under internal, but for those that run their own.
//
// Only a package with no other tests does that. For any other, go test would compile every package
// above it a second time, and link the whole cell once more.
func TestScenarios(t *testing.T) {
	internal := os.DirFS("internal")
	err := fs.WalkDir(internal, ".", func(dir string, _ fs.DirEntry, err error) error {
		pkg, ok := strings.CutSuffix(dir, "/testdata/scenarios")
		if !ok {
			return err
		}
		if _, err := fs.Stat(internal, path.Join(pkg, "scenario_test.go")); err != nil {
			t.Run(pkg, func(t *testing.T) { scenario.Run(t, path.Join("internal", dir)) })
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
