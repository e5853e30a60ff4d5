package cell

import "github.com/cellward/cellward/cell/internal/manifest"

// MindAt completes the URL of a model server as people type it, and names the variable in which its maker has
// them keep the key, if the host is a maker's own.
func MindAt(typed string) (url, keyVariable string) {
	m := manifest.Mind{URL: typed}.AsTyped()
	return m.URL, m.KeyEnv
}
