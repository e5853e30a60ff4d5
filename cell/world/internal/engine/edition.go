package engine

// An Edition is one version of the rules of play. A stored run names its edition,
// since it can be resumed or replayed only by the rules that it began under.
type Edition int

// The editions.
const (
	// FirstEdition lacks some events and some keys of their data, and only warns of
	// the faults that are reported with Reject.
	FirstEdition  Edition = 1
	NewestEdition Edition = 2
)

// Edition returns the rules that the run is played by.
func (c *Context) Edition() Edition { return c.engine.opts.Edition }
