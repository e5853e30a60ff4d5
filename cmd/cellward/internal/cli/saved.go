package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cellward/cellward/did/atomicfile"
)

const (
	savedFormat = 1
	savedCells  = 32
)

// saved is what `login` and `up` leave for later commands. The first cell is the default.
type saved struct {
	Format int         `json:"format"`
	Cells  []SavedCell `json:"cells"`
}

// A SavedCell is what later commands need to reach one cell.
type SavedCell struct {
	Name     string   `json:"name"`
	URLs     []string `json:"urls"`
	SeatFile string   `json:"seat_file"`
	CAFile   string   `json:"ca_file,omitempty"`
}

// hasAny reports whether any of urls is one of the cell's doors.
func (c SavedCell) hasAny(urls []string) bool { return slices.ContainsFunc(urls, c.has) }

func (c SavedCell) hasAll(urls []string) bool {
	return !slices.ContainsFunc(urls, func(url string) bool { return !c.has(url) })
}

func (c SavedCell) has(url string) bool {
	plain := strings.NewReplacer("http://", "", "localhost:", "127.0.0.1:")
	same := func(own string) bool {
		return plain.Replace(strings.TrimRight(own, "/")) == plain.Replace(strings.TrimRight(url, "/"))
	}
	return slices.ContainsFunc(c.URLs, same)
}

func configPath(name string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find where to keep settings: %w", err)
	}
	return filepath.Join(dir, "cellward", name), nil
}

// loadSaved returns nothing, and no error, if nothing was ever saved.
func loadSaved() (s saved, err error) {
	path, err := configPath("cells.json")
	if err != nil {
		return s, nil //nolint:nilerr // with no home, nothing can have been saved
	}
	b, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		err = json.Unmarshal(b, &s)
	}
	if err == nil && s.Format > savedFormat {
		err = errors.New("a newer cellward wrote it")
	}
	if err != nil {
		return s, fmt.Errorf("read %s: %w; delete it, or give --url and --seat-file", path, err)
	}
	return s, nil
}

// Save puts cells first among those saved, in place of any at the same doors.
func Save(cells ...SavedCell) error {
	path, err := configPath("cells.json")
	if err != nil {
		return err
	}
	s, err := loadSaved()
	if err != nil {
		return err
	}
	for _, c := range cells {
		s.Cells = slices.DeleteFunc(s.Cells, func(old SavedCell) bool { return old.hasAny(c.URLs) })
	}
	all := slices.Concat(cells, s.Cells)
	b, err := json.MarshalIndent(saved{savedFormat, all[:min(len(all), savedCells)]}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, append(b, '\n'))
}
