package drill

import "time"

const (
	nodesPerCell = 3

	// askRate is how many asks a second are made, over all cells. A long storm that
	// is given no rate asks more slowly, so that its history has at most usualAsks.
	askRate   = 120
	usualAsks = 100_000
	// backlog is how many unfinished asks halve that rate. More slow it further, so
	// that a machine which falls behind is not buried, but never stop it.
	backlog = 200
	// At a higher rate the asks of one route begin together, in so many bursts a second, and so share commits.
	burstRate = 5
	// catchUp is the most lost time that the clients make up for.
	catchUp = 50 * time.Millisecond

	// What a storm may be told to do. The checker keeps every ask and fact in memory.
	longestStorm                      = 4 * time.Hour
	mostAsks                          = 1_000_000
	lowestRate, highestRate           = 10, 5000
	shortestElection, longestElection = 400 * time.Millisecond, 2 * time.Second
	// A storm makes a held call, and sets a timer, for each so many asks.
	asksPerCall  = 40
	asksPerTimer = 100
	timerSeconds = 3
	// asksPerReport is how often it says how far it has come.
	asksPerReport = 10_000

	// stallFailover is how soon a cell must serve again once its leader's disk hangs. A busy
	// machine can only add to the time, so the best of stallTries is judged.
	stallFailover = 5 * time.Second
	stallTries    = 3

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

	// stepTimeout is how long a cell has to do what it must before the drill fails.
	// In a storm other faults may stand in its way, and a node may have to be sent all that was asked.
	stepTimeout       = 15 * time.Second
	stormStepTimeout  = time.Minute
	stepTimeoutPerAsk = time.Minute / 100_000
	recheck           = 20 * time.Millisecond
	scrapePause       = 80 * time.Millisecond // more, when looking costs the node something

	// hashTimeout is for a node to read its whole state.
	hashTimeout = 5 * time.Minute

	// shownBreaches is how many broken promises a verdict spells out.
	shownBreaches = 20
)
