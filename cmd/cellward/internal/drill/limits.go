package drill

import "time"

const (
	nodesPerCell = 3

	// askRate is how many asks a second are made, over all cells. A long storm
	// asks more slowly, so that no history has more than mostAsks.
	askRate      = 120
	mostAsks     = 100_000
	longestStorm = 4 * time.Hour
	// crowd is how many unfinished asks halve that rate. More slow it further, so
	// that a machine which falls behind is not buried, but never stop it.
	crowd = 200

	// slow-seam parks largeAsks of largeAskBytes, and gives them slowRate bytes a second, which is 1 Mbit/s.
	largeAsks     = 60
	largeAskBytes = 9000
	slowRate      = 125_000

	// holdRate is how many holds a second hold-failover opens.
	holdRate = 60

	// A call asks its door to wait for askWait at most, and is given up and tried
	// at another door after callTimeout. Both lengthen as its ask grows old.
	askWait     = time.Second
	callTimeout = askWait + 500*time.Millisecond
	retryPause  = 25 * time.Millisecond
	oldAge      = 10 * time.Second

	// patience is how long a cell has to do what it must before the drill fails.
	// In a storm other faults may stand in its way.
	patience      = 15 * time.Second
	stormPatience = time.Minute
	recheck       = 20 * time.Millisecond
	scrapePause   = 80 * time.Millisecond // more, when looking costs the node something

	// shownBreaches is how many broken promises a verdict spells out.
	shownBreaches = 20
)
