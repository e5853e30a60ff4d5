package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cellward/cellward/cell"
)

// ManifestBytes is past what a manifest may be, so that a stream with no end is refused as too large.
const ManifestBytes = 2 << 20

// LoadManifest reads the manifest in a file.
func LoadManifest(path string) (*cell.Manifest, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the manifest: %w", err)
	}
	defer f.Close()
	m, _, err := ReadManifest(path, f)
	return m, err
}

// ReadManifest reads a manifest, and returns its text in UTF-8 too. Its error has one fault a line, each
// with name before it.
func ReadManifest(name string, r io.Reader) (*cell.Manifest, string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), ManifestBytes))
	if err != nil {
		return nil, "", fmt.Errorf("read the manifest: %w", err)
	}
	// A failed export leaves an empty file, which with --prune would take everything away.
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, "", fmt.Errorf("%s is empty; write {} for a manifest of nothing", name)
	}
	m, err := cell.ParseManifest(text)
	if err != nil {
		return nil, "", FaultsIn(name, err.Error())
	}
	return m, string(text), nil
}

// FaultsIn puts a file's name before each line of what is wrong with it.
func FaultsIn(name, lines string) error {
	var faults []error
	for fault := range strings.SplitSeq(lines, "\n") {
		if FaultLine.MatchString(fault) {
			faults = append(faults, fmt.Errorf("%s, %s", name, fault))
		} else {
			faults = append(faults, fmt.Errorf("%s: %s", name, fault))
		}
	}
	return errors.Join(faults...)
}

// FaultLine matches the line number with which a fault of a manifest begins.
var FaultLine = regexp.MustCompile(`^line \d+: `)
