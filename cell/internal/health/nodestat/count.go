package nodestat

import (
	"maps"
	"math"
	"slices"
	"time"
)

const (
	// Minutes is how far back a node's counts go.
	Minutes = 5

	addresses = 16 // that one minute tells apart

	// Times are counted in steps, each a fourth of a doubling, from the shortest to about two minutes.
	shortest = 125 * time.Microsecond
	steps    = 80
)

// Counts are what some doors have seen.
type Counts struct {
	Refused uint64
	From    map[string]uint64 // the refused requests of the first few addresses
	Took    [steps]uint64
}

func (c *Counts) refuse(host string) {
	c.Refused++
	if c.From == nil {
		c.From = make(map[string]uint64)
	}
	if c.From[host] > 0 || len(c.From) < addresses {
		c.From[host]++
	}
}

func (c *Counts) time(took time.Duration) {
	c.Took[min(int(math.Ceil(4*math.Log2(max(float64(took)/float64(shortest), 1)))), steps-1)]++
}

func (c *Counts) add(other *Counts) {
	c.Refused += other.Refused
	if c.From == nil {
		c.From = make(map[string]uint64)
	}
	for host, n := range other.From {
		c.From[host] += n
	}
	for i, n := range other.Took {
		c.Took[i] += n
	}
}

// Latency returns the time within which 95 calls in 100 were answered, rounded up to
// a step, and how many calls there were.
func (c *Counts) Latency() (within time.Duration, calls uint64) {
	for _, n := range c.Took {
		calls += n
	}
	var seen uint64
	for i, n := range c.Took {
		seen += n
		if n > 0 && 100*seen >= 95*calls {
			return time.Duration(float64(shortest) * math.Exp2(float64(i)/4)), calls
		}
	}
	return 0, 0
}

// Loudest returns the address that was refused most, and how often.
func (c *Counts) Loudest() (host string, refused uint64) {
	for _, other := range slices.Sorted(maps.Keys(c.From)) {
		if c.From[other] > refused {
			host, refused = other, c.From[other]
		}
	}
	return host, refused
}

// A ring has the counts of the last few minutes.
type ring [Minutes]struct {
	minute int64
	Counts
}

func (r *ring) at(now time.Time) *Counts {
	minute := now.Unix() / 60
	slot := &r[minute%Minutes]
	if slot.minute != minute {
		slot.minute, slot.Counts = minute, Counts{}
	}
	return &slot.Counts
}

func (r *ring) sum(now time.Time) (sum Counts) {
	for i := range r {
		if r[i].minute > now.Unix()/60-Minutes {
			sum.add(&r[i].Counts)
		}
	}
	return sum
}
