package world

import (
	"fmt"
	"io"

	"github.com/cellward/cellward/cell/world/internal/pack"
)

// ReadTemplate returns the template at path, which is a JSON file, a pack's folder
// or a .simworld zip.
func ReadTemplate(path string) ([]byte, error) {
	p, err := pack.Read(path)
	if err != nil {
		return nil, err
	}
	return p.Template, nil
}

// Pack checks the world at path, which is anything that ReadTemplate reads, and
// writes it to out as a .simworld zip. A world with no meta.json or overview.md
// gets them from its template. The same world always gives the same bytes.
func (k Kernel) Pack(out io.Writer, path string) error {
	p, err := pack.Read(path)
	if err != nil {
		return err
	}
	t, err := k.Compile(p.Template)
	if err != nil {
		return err
	}
	p.Template = t.text
	brief := t.compiled.Brief
	if err := p.Describe(brief.Name, brief.Description, brief.Rules); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return p.Write(out)
}
