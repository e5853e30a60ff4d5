// Package builtin holds the mechanics that every template can use. They go
// through the same Register as anyone else's.
package builtin

import (
	"errors"

	"github.com/cellward/cellward/cell/world/internal/board"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/market"
	"github.com/cellward/cellward/cell/world/internal/turns"
)

// Register adds the built-in mechanics to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		registerAll(&r.Effects, effects),
		registerAll(&r.Preconditions, preconditions),
		registerAll(&r.Resolutions, resolutions),
		registerAll(&r.Terminations, terminations),
		registerAll(&r.TargetSelectors, selectors),
		board.Register(r),
		market.Register(r),
		turns.Register(r),
	)
}

func registerAll[T any](n *engine.Namespace[T], builders map[string]func(engine.Spec) T) error {
	for name, build := range builders {
		if err := n.Register(name, build); err != nil {
			return err
		}
	}
	return nil
}
