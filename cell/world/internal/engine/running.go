package engine

// RunningModules returns the run's modules, for a spectator. It spends none of the run's work.
func (e *Engine) RunningModules() []Module { return e.modules }
