package apply

import "github.com/cellward/cellward/cell/internal/agent/body"

// allowances keeps those that the manifest leaves out, unless it prunes.
func (d *diff) allowances() error {
	var change body.AllowanceChange
	if given := d.Manifest.Allowances; given != nil {
		change = body.AllowanceChange(*given)
	}
	if d.Prune {
		change = change.OrDefaults()
	}
	if terms, changes := change.Terms(d.tx); changes {
		d.add("allowances", terms, change.Make)
	}
	return nil
}
