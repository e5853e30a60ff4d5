// Package builtin holds the mechanics that every template can use. They go
// through the same Register as anyone else's.
package builtin

import (
	"errors"

	"github.com/cellward/cellward/cell/world/internal/auction"
	"github.com/cellward/cellward/cell/world/internal/board"
	"github.com/cellward/cellward/cell/world/internal/cards"
	"github.com/cellward/cellward/cell/world/internal/craft"
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/environment"
	"github.com/cellward/cellward/cell/world/internal/goals"
	"github.com/cellward/cellward/cell/world/internal/machine"
	"github.com/cellward/cellward/cell/world/internal/market"
	"github.com/cellward/cellward/cell/world/internal/secrets"
	"github.com/cellward/cellward/cell/world/internal/slots"
	"github.com/cellward/cellward/cell/world/internal/social"
	"github.com/cellward/cellward/cell/world/internal/trade"
	"github.com/cellward/cellward/cell/world/internal/turns"
)

// Register adds the built-in mechanics to a registry.
func Register(r *engine.Registry) error {
	return errors.Join(
		r.Effects.RegisterAll(effects),
		r.Preconditions.RegisterAll(preconditions),
		r.Resolutions.RegisterAll(resolutions),
		r.Terminations.RegisterAll(terminations),
		r.TargetSelectors.RegisterAll(selectors),
		r.Phases.RegisterAll(phases),
		auction.Register(r),
		board.Register(r),
		cards.Register(r),
		craft.Register(r),
		environment.Register(r),
		goals.Register(r),
		machine.Register(r),
		secrets.Register(r),
		slots.Register(r),
		social.Register(r),
		trade.Register(r),
		market.Register(r),
		turns.Register(r),
	)
}
