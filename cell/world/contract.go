package world

import (
	"github.com/cellward/cellward/cell/world/internal/engine"
	"github.com/cellward/cellward/cell/world/internal/expr"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/physics"
)

// A Contract is what a template may use, for people and programs that write one.
type Contract struct {
	Version string              `json:"contract_version"`
	Names   map[string][]string `json:"names"` // by kind, such as "effects"
	Limits  map[string]int      `json:"limits"`
}

// Contract returns what the kernel's registry offers now, with the default limits.
func (k Kernel) Contract() Contract {
	r := k.registry()
	return Contract{
		Version: engine.ContractVersion,
		Names: map[string][]string{
			"effects": r.Effects.Names(), "preconditions": r.Preconditions.Names(), "resolutions": r.Resolutions.Names(),
			"phases": r.Phases.Names(), "terminations": r.Terminations.Names(), "modules": r.Modules.Names(),
			"target_selectors": r.TargetSelectors.Names(), "triggers": r.Triggers.Names(),
			"sections": r.Sections.Names(), "functions": expr.Functions(), "rate_functions": physics.Functions(),
		},
		Limits: map[string]int{
			"template_bytes": limits.TemplateBytes, "expression_bytes": limits.ExpressionBytes, "name_bytes": limits.NameBytes,
			"nesting": limits.Nesting, "value_bytes": limits.ValueBytes, "value_nesting": limits.ValueNesting,
			"work_units": limits.Work, "state_bytes": limits.StateBytes, "log_bytes": limits.LogBytes,
			"board_cells": limits.BoardCells, "trigger_depth": limits.TriggerDepth, "queue_events": limits.QueueEvents,
			"cards": limits.Cards, "transfers": limits.Transfers,
		},
	}
}
