package drill

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// The statuses of an ask that a drill has to tell apart.
const (
	onHold    = "held"
	parked    = "parked"
	replied   = "replied"
	cancelled = "cancelled"
	failed    = "failed"
)

// A History is what the clients did and were told, and when the faults came.
// Its times count from the start of the drill; zero is never.
type History struct {
	Asks   []Ask
	Holds  []Hold // all in the first cell
	Calls  []Call
	Timers []Timer
	// CallsCross says that each of Calls is from the first cell to a tool of the second.
	CallsCross bool
	Spends     []Spend // all in the first cell
	Repeats    []Spend // likewise
	// Rollback is nil unless a cell was restored.
	Rollback *Rollback
	Marks    []Mark
}

// An Ask is one ask of echo, as its client saw it.
type Ask struct {
	Words string        `json:"words"` // no other ask has the same
	From  string        `json:"from"`  // the cell that was asked
	To    string        `json:"to"`    // the cell whose echo is to answer
	Began time.Duration `json:"began_ns"`
	Tries int           `json:"tries"` // calls made to file it, all under one key

	Acknowledged time.Duration `json:"acknowledged_ns"`
	Door         string        `json:"door"` // the node that acknowledged it
	ID           string        `json:"id"`
	Parked       bool          `json:"parked"`

	StopSent  bool `json:"stop_sent"`
	StopTaken bool `json:"stop_taken"`

	Ended  time.Duration `json:"ended_ns"`
	Status string        `json:"status"` // the last that was seen
	Reply  string        `json:"reply"`
	// Stale tells of a read that showed less than the client had been told before it began.
	Stale string `json:"stale,omitempty"`
	// Error is an answer that no fault excuses, after which the client gave up.
	Error string `json:"error,omitempty"`

	mayBeUnknown bool // a restore of its home may have lost its outcome
}

func (a *Ask) isLarge() bool { return len(a.Words) > largeAskBytes }

func (a *Ask) text() string {
	if a.To == a.From {
		return "echo, " + a.Words
	}
	return "echo@" + a.To + ", " + a.Words
}

func (a *Ask) quoted() string { return fmt.Sprintf("%.80q", a.text()) }

// A Hold is one request to open a floor, as the person who made it saw it.
type Hold struct {
	Floor        string        `json:"floor"` // no other hold has the same
	Acknowledged time.Duration `json:"acknowledged_ns"`
	ID           string        `json:"id"`
	AskID        string        `json:"ask_id"`
	Digest       string        `json:"digest"`

	Decided     time.Duration `json:"decided_ns"` // when the first Yes or Cancel was sent
	YesSent     bool          `json:"yes_sent"`
	YesTaken    int           `json:"yes_taken"`
	YesRetried  bool          `json:"yes_retried"`
	CancelSent  bool          `json:"cancel_sent"`
	CancelTaken bool          `json:"cancel_taken"`
	// Error is an answer that no fault excuses.
	Error string `json:"error,omitempty"`
}

// A Scenario is one way to take the leader from a held tool call.
type Scenario struct {
	Point      string `json:"point"`               // empty if the call meets whatever faults come
	Pause      bool   `json:"pause"`               // or else it is killed
	Elsewhere  bool   `json:"elsewhere,omitempty"` // it is the other cell's leader, and not the one at the point
	Decision   string `json:"decision"`            // of the open hold
	Resolution string `json:"resolution"`          // of the unknown outcome, where there must be one
}

func (t Scenario) String() string {
	switch {
	case t.Point == "":
		return "at no chosen point"
	case t.Point == atBackup:
		return "open at the backup"
	case t.Elsewhere:
		return "the other cell's leader killed at " + t.Point
	case t.Pause:
		return "paused at " + t.Point
	}
	return "killed at " + t.Point
}

func (t Scenario) beforeYes() bool {
	return t.Point == mindAnswered || t.Point == mindKept || t.Point == toolHeld
}

// A Call is one scenario, as its person, the model and the tool saw it.
type Call struct {
	Scenario
	Words    string       `json:"words"` // no other call has the same
	Cell     string       `json:"cell"`
	AskID    string       `json:"ask_id"`
	Holds    []ListedHold `json:"holds"` // each time that one waited on the person
	RetryIDs []string     `json:"retry_ids"`
	LastWord string       `json:"last_word"` // that the person said of a hold
	Yeses    int          `json:"yeses"`     // counted before each is sent; a retry is one
	Kept     []string     `json:"kept"`      // the answers among the ask's hops
	// Undone says that the call was made after a backup, which was then restored.
	Undone bool `json:"undone,omitempty"`
	// Error is why the person gave up.
	Error string `json:"error,omitempty"`

	// If its tool is a peer's: its own ask in each cell, and the outcomes that its origin shows.
	SentID string   `json:"sent_id,omitempty"`
	HomeID string   `json:"home_id,omitempty"`
	Told   []string `json:"told,omitempty"`

	Runs []ToolRun `json:"runs"`
	// Answers are all that the model gave before the tool's result, and after it.
	Answers        [2][]string `json:"answers"`
	AnswersAtFault int         `json:"answers_at_fault"` // of the first of those
}

func (c *Call) ranOnLastYes() bool { return len(c.Runs) > 0 && c.Runs[len(c.Runs)-1].Yeses == c.Yeses }

// A Timer is one ask that echo be asked later, as its client saw it.
type Timer struct {
	Words string `json:"timer"` // no other timer has the same
	From  string `json:"from"`
	To    string `json:"to"`
	AskID string `json:"ask_id"` // of the ask that set it
	Reply string `json:"reply"`
	// Error is why the client gave up.
	Error string `json:"error,omitempty"`
}

// setting returns the ask that sets the timer, and firing the one that it files.
func (t Timer) setting() *Ask {
	return &Ask{Words: fmt.Sprintf("in %d seconds, %s", timerSeconds, t.Words), From: t.From, To: t.To}
}

func (t Timer) firing() *Ask { return &Ask{Words: t.Words, From: t.From, To: t.To} }

// A ToolRun is one call that reached the MCP server.
type ToolRun struct {
	Digest string `json:"digest"` // of the arguments, as they came
	Yeses  int    `json:"yeses"`  // by then
}

// A Rollback is the part of one cell's history that a restore undid.
type Rollback struct {
	Cell string `json:"restored"`
	// The backup is of some instant between these two.
	BackupBegan time.Duration `json:"backup_began_ns"`
	BackupEnded time.Duration `json:"backup_ended_ns"`
	// Abandoned is when, with the cell lost, every client gave up what it had open.
	Abandoned time.Duration `json:"abandoned_ns"`
	// Facts are those that the cell's feed had given before the backup began.
	Facts []Fact `json:"-"`
}

// A Mark is an instant from which a cell's recovery is timed.
type Mark struct {
	Kind string        `json:"mark"`
	Cell string        `json:"cell"`
	At   time.Duration `json:"at_ns"`
}

// The kinds of Mark.
const (
	LeaderLost = "leader lost"
	SeamHealed = "seam healed"
)

// endedBy reports whether an ask shows that the cell has recovered. After the
// loss of a leader that is one begun in the cell since; after a heal, one that
// was parked for the cell.
func (m Mark) endedBy(a *Ask) bool {
	if a.Status != replied || a.Ended <= m.At {
		return false
	}
	if m.Kind == LeaderLost {
		return a.From == m.Cell && a.Began > m.At
	}
	return a.To == m.Cell && a.Parked && a.Began < m.At
}

// write keeps the history in a file, as one line of JSON for each mark, ask, hold, call and timer.
func (h History) write(path string) error {
	f, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("keep the history: %w", err)
	}
	w := bufio.NewWriter(f)
	lines := json.NewEncoder(w)
	// A failed write stays with w, and Flush reports it.
	for _, m := range h.Marks {
		_ = lines.Encode(m)
	}
	if h.Rollback != nil {
		_ = lines.Encode(h.Rollback)
	}
	for _, a := range h.Asks {
		_ = lines.Encode(a)
	}
	for _, hold := range h.Holds {
		_ = lines.Encode(hold)
	}
	for _, c := range h.Calls {
		_ = lines.Encode(c)
	}
	for _, t := range h.Timers {
		_ = lines.Encode(t)
	}
	for _, s := range slices.Concat(h.Spends, h.Repeats) {
		_ = lines.Encode(s)
	}
	if err := errors.Join(w.Flush(), f.Close()); err != nil {
		return fmt.Errorf("keep the history: %w", err)
	}
	return nil
}

// Contents is what one cell has when the drill is over.
type Contents struct {
	Cell   string
	Asks   []ListedAsk
	Holds  []ListedHold
	Floors []string
	Record []Fact
	// Aside has the ids of asks and holds that are no part of the load, which Asks and Holds leave out:
	// the kernel's own, and those of the drill's masters.
	Aside []string
	// Feeds are other readings of the record, by who read or served them.
	Feeds map[string][]Fact
	// States has a hash of each node's whole state, all as of one entry of the log.
	States map[string]string
}

// A ListedAsk is an ask as a cell lists it.
type ListedAsk struct{ ID, Text, Status, Reply string }

func (h *ListedAsk) outcomeUnknown() bool {
	return h.Status == failed && strings.Contains(h.Reply, "outcome unknown")
}

// A ListedHold is a hold as a cell lists it.
type ListedHold struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Digest string `json:"digest"`
}

// A Fact is one place in a cell's record. ID is that of what it is about.
type Fact struct {
	Seq      uint64
	Kind, ID string
}
