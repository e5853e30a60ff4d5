package mind

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/client/llm"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/window"
	"github.com/cellward/cellward/cell/internal/manifest"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var (
	meters = raftstore.NewTable("meter", func(m *Meter) raftstore.Key { return raftstore.Text(m.Account) })
	hours  = window.New("meter.hour", func(hour uint64) *Hour { return &Hour{Hour: hour} })

	// Metered is the topic of every meter.
	Metered = meters.All()
)

// Kernel is the name under which the kernel's own calls are metered. No body's has a space.
const Kernel = "the kernel"

// These keep the meters' sums far from overflow, whatever a server or a manifest claims.
const (
	mostTokens  = 1 << 32
	mostDollars = 1e6
)

// Nanos returns dollars as the meters count them.
func Nanos(usd float64) uint64 { return uint64(math.Round(min(usd, mostDollars) * 1e9)) }

// Dollars returns an amount as people write it.
func Dollars(nanos uint64) string {
	text := strconv.FormatFloat(float64(nanos)/1e9, 'f', 6, 64)
	cents := len(text) - 4
	return "$" + text[:cents] + strings.TrimRight(text[cents:], "0")
}

// A Charge is what one model call used.
type Charge struct{ TokensIn, TokensOut, Nanos uint64 }

// cacheWriteFactor is how Anthropic prices a write to its cache, beside other input.
const cacheWriteFactor = 1.25

// Price returns the charge for an answer.
func Price(spec manifest.Mind, answer llm.Answer) Charge {
	c := Charge{
		TokensIn:  uint64(min(max(answer.TokensIn, 0), mostTokens)),
		TokensOut: uint64(min(max(answer.TokensOut, 0), mostTokens)),
	}
	read := min(max(float64(answer.CacheRead), 0), float64(c.TokensIn))
	written := min(max(float64(answer.CacheWritten), 0), float64(c.TokensIn)-read)
	microdollars := (float64(c.TokensIn)-read-written)*spec.USDPerMTokIn +
		read*cmp.Or(spec.USDPerMTokCacheRead, spec.USDPerMTokIn) +
		written*cmp.Or(spec.USDPerMTokCacheWrite, cacheWriteFactor*spec.USDPerMTokIn) +
		float64(c.TokensOut)*spec.USDPerMTokOut
	c.Nanos = Nanos(microdollars / 1e6)
	return c
}

func read(tx *raftstore.Tx, account string) *Meter {
	m, err := meters.Get(tx, raftstore.Text(account))
	if err != nil { // any fault but a missing row is kept by the transaction
		return &Meter{Account: account}
	}
	return m
}

// Total returns all that a body has spent.
func Total(tx *raftstore.Tx, body string) *Meter { return read(tx, "bodies/"+body) }

// Today returns what a body has spent since midnight in UTC.
func Today(tx *raftstore.Tx, body string) *Meter {
	day := tx.Now().Unix() / int64(24*time.Hour/time.Second)
	if m := read(tx, "today/"+body); m.Day == day {
		return m
	}
	return &Meter{Account: "today/" + body, Day: day}
}

func (m *Meter) add(tx *raftstore.Tx, c Charge) {
	m.TokensIn += c.TokensIn
	m.TokensOut += c.TokensOut
	m.Nanos += c.Nanos
	meters.Put(tx, m)
}

// add puts a charge on the meters of a mind and a body. tied is the part of it that was for an ask.
func (c Charge) add(tx *raftstore.Tx, mind, body string, tied uint64) {
	read(tx, "minds/"+mind).add(tx, c)
	Total(tx, body).add(tx, c)
	Today(tx, body).add(tx, c)
	if c.Nanos > 0 {
		h := hours.At(tx, tx.Now())
		h.Nanos, h.Tied = h.Nanos+c.Nanos, h.Tied+tied
		hours.Put(tx, h)
	}
}

// AddTo puts a charge on the ask that it was for. The caller stores that.
func (c Charge) AddTo(a *ask.Ask) {
	a.TokensIn, a.TokensOut, a.Nanos = a.TokensIn+c.TokensIn, a.TokensOut+c.TokensOut, a.Nanos+c.Nanos
}

// Subject returns the charge as a fact has it.
func (c Charge) Subject(mind string) record.Subject {
	return record.Subject{"mind": mind, "tokens_in": c.TokensIn, "tokens_out": c.TokensOut, "nano_usd": c.Nanos}
}

// Spent returns what the cell has spent in the window, and how much of that was for an ask.
func Spent(tx *raftstore.Tx) (nanos, tied uint64) {
	for h := range hours.Rows(tx) {
		nanos, tied = nanos+h.Nanos, tied+h.Tied
	}
	return nanos, tied
}

// Show returns the meter as the doors give it.
func (m *Meter) Show() *cellwardv1.Spend {
	return &cellwardv1.Spend{TokensIn: m.TokensIn, TokensOut: m.TokensOut, Usd: float64(m.Nanos) / 1e9}
}
