package cell

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellward/cellward/cell/internal/kernel"
)

// startAlone starts a cell in memory, with some change to its list of modules.
func startAlone(t *testing.T, change func([]kernel.Module) []kernel.Module) (*Node, error) {
	n, cfg, err := NewMemory().bind(Config{Cell: "one", Node: "only"})
	if err != nil {
		t.Fatal(err)
	}
	if err := n.start(cfg, func(cfg Config) []kernel.Module { return change(n.modules(cfg)) }); err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = n.Close() })
	return n, nil
}

func openAlone(t *testing.T, extra ...kernel.Module) *Node {
	n, err := startAlone(t, func(all []kernel.Module) []kernel.Module { return append(all, extra...) })
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestACellWithAModuleLeftOutDoesNotOpen(t *testing.T) {
	var names []string
	_, err := startAlone(t, func(all []kernel.Module) []kernel.Module {
		for _, m := range all {
			names = append(names, m.Name)
		}
		return all
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("the whole cell, of %q: %v", names, err)
	}
	for i, name := range names {
		_, err := startAlone(t, func(all []kernel.Module) []kernel.Module { return slices.Delete(all, i, i+1) })
		if err == nil || !strings.HasPrefix(err.Error(), "module "+name+" is left out") {
			t.Errorf("without %s: %v", name, err)
		}
	}
}
