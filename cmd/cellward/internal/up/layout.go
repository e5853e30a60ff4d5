package up

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/did/token"
)

const (
	layoutFile   = "up.json"
	layoutFormat = 1
)

// A layout is what up last ran in a directory, and runs again unless told otherwise.
type layout struct {
	Format int      `json:"format"`
	Cells  []string `json:"cells"`
	Nodes  int      `json:"nodes"`
	Port   int      `json:"port"`
}

func (l layout) check() error {
	switch {
	case len(l.Cells) < 1 || len(l.Cells) > local.MaxCells:
		return fmt.Errorf("--cells takes 1 to %d names", local.MaxCells)
	case l.Nodes < 1 || l.Nodes > local.MaxNodes:
		return fmt.Errorf("--nodes takes 1 to %d", local.MaxNodes)
	case l.Port < 1 || l.Port > 65235:
		return errors.New("--port takes 1 to 65235, since the cells use the 300 ports from there")
	}
	for i, name := range l.Cells {
		if err := token.CheckName(name); err != nil {
			return fmt.Errorf("--cells: %w", err)
		}
		if slices.Contains(l.Cells[:i], name) {
			return fmt.Errorf("--cells names %s twice", name)
		}
	}
	return nil
}

// claimLayout locks dir, and returns what to run there: want, with the earlier
// run's values for the flags that were not given.
func claimLayout(dir string, want layout, given func(flag string) bool) (lock *os.File, _ layout, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, want, fmt.Errorf("--dir: %w", err)
	}
	if lock, err = os.Open(dir); err != nil {
		return nil, want, fmt.Errorf("--dir: %w", err)
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		err = fmt.Errorf("%s is locked: cellward is already running there; use that one, or give another --dir and --port",
			dir)
	} else {
		want, err = mergeLayout(dir, want, given)
	}
	if err != nil {
		_ = lock.Close()
	}
	return lock, want, err
}

func mergeLayout(dir string, want layout, given func(flag string) bool) (layout, error) {
	if name, _, _ := cell.Inspect(dir); name != "" {
		return want, fmt.Errorf("%s holds one node of cell %s; run it with `%s`, or give another --dir",
			dir, name, terminal.Pasteable("serve", "--dir", dir))
	}
	var had layout
	path := filepath.Join(dir, layoutFile)
	b, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return want, nil
	case err != nil:
		return want, err
	case json.Unmarshal(b, &had) != nil && had.Format <= layoutFormat, had.Format < 1:
		return want, fmt.Errorf("%s is not one that cellward wrote; give another --dir", path)
	case had.Format > layoutFormat:
		return want, fmt.Errorf("%s has format %d and this build reads up to %d; run a newer cellward on it",
			path, had.Format, layoutFormat)
	}
	if !given("cells") {
		want.Cells = had.Cells
	}
	if !given("port") {
		want.Port = had.Port
	}
	if !given("nodes") {
		want.Nodes = had.Nodes
	} else if want.Nodes < had.Nodes {
		return want, fmt.Errorf("the cells in %s have %d nodes, and fewer might be no majority; leave --nodes out, "+
			"or give another --dir", dir, had.Nodes)
	}
	return want, want.check()
}

func (l layout) write(dir string) error {
	l.Format = layoutFormat
	b, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(filepath.Join(dir, layoutFile), append(b, '\n'))
}
