package main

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

// manifestBytes is past what a manifest may be, so that a stream with no end is refused as too large.
const manifestBytes = 2 << 20

// loadManifest reads the manifest in a file.
func loadManifest(path string) (*cell.Manifest, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the manifest: %w", err)
	}
	defer f.Close()
	return readManifest(path, f)
}

var faultLine = regexp.MustCompile(`^line \d+: `)

// readManifest reads a manifest. Its error has one fault a line, each with name before it.
func readManifest(name string, r io.Reader) (*cell.Manifest, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), manifestBytes))
	if err != nil {
		return nil, fmt.Errorf("read the manifest: %w", err)
	}
	// A failed export leaves an empty file, which with --prune would take everything away.
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty; write {} for a manifest of nothing", name)
	}
	m, err := cell.ParseManifest(text)
	if err != nil {
		return nil, faultsIn(name, err.Error())
	}
	return m, nil
}

// faultsIn puts a file's name before each line of what is wrong with it.
func faultsIn(name, lines string) error {
	var faults []error
	for fault := range strings.SplitSeq(lines, "\n") {
		if faultLine.MatchString(fault) {
			faults = append(faults, fmt.Errorf("%s, %s", name, fault))
		} else {
			faults = append(faults, fmt.Errorf("%s: %s", name, fault))
		}
	}
	return errors.Join(faults...)
}
