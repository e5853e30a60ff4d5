package worldcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/atomicfile"
)

// compile loads the template at path, and prints its warnings to standard error.
func compile(cmd *cobra.Command, k world.Kernel, path string) (*world.Template, error) {
	text, err := world.ReadTemplate(path)
	if err != nil {
		return nil, err
	}
	t, err := k.Compile(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	for _, issue := range t.Warnings() {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s\n", terminal.Printable(issue.String()))
	}
	return t, nil
}

// inFile says which file a load error is about.
func inFile(path string, err error) error {
	failure, ok := errors.AsType[*world.LoadError](err)
	switch {
	case !ok:
		return err
	case len(failure.Issues) == 1:
		return fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Errorf("%s has %d faults:\n%w", path, len(failure.Issues), err)
}

// largestInput bounds a script, a snapshot or a recording.
const largestInput = 1 << 30

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, largestInput+1))
	if err == nil && len(text) > largestInput {
		err = fmt.Errorf("%s is larger than 1 GiB", path)
	}
	return text, err
}

// refuseOverwrite keeps an output from landing on one of the inputs.
func refuseOverwrite(output string, inputs ...string) error {
	target, _ := os.Stat(output) // nil if there is nothing to lose
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && target != nil && os.SameFile(source, target) {
			return command.Usagef("%s is an input; choose another name for the output", output)
		}
	}
	return nil
}

// writeFile replaces a file whole or not at all.
func writeFile(path string, content []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // a link, a pipe or a device
		return os.WriteFile(path, content, 0o644)
	}
	return atomicfile.Write(path, 0o644, atomicfile.Bytes(content))
}

func printJSON(out io.Writer, v any) error {
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as JSON")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
