package watch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/health/measure"
	"github.com/cellward/cellward/cell/internal/health/nodestat"
	"github.com/cellward/cellward/cell/internal/kernel"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/token"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// Remedies says what has come of the reds of the watch with a name.
type Remedies func(tx *raftstore.Tx, watch string) []*cellwardv1.Remedy

// A Service is the watches' acts, phrases and doors, and the leader's reading of them.
type Service struct {
	cellwardv1.UnimplementedWatchServiceServer
	*kernel.Env
	remedies Remedies

	stats  *nodestat.Collector
	graces graces

	set    *hold.Deed[setting]
	remove *hold.Deed[named]
}

// A setting is a whole watch, as a hold shows it.
type setting struct {
	Name         string  `json:"name"`
	Metric       string  `json:"metric"`
	Comparison   string  `json:"comparison"`
	Threshold    float64 `json:"threshold"`
	GraceSeconds float64 `json:"grace_seconds"`
}

type named struct {
	Name string `json:"name"`
}

func (s setting) watch() *Watch {
	return &Watch{
		Name: s.Name, Metric: s.Metric, Comparison: s.Comparison, Threshold: s.Threshold,
		Grace: int64(math.Round(s.GraceSeconds * 1e9)),
	}
}

// New returns the watches of a cell.
func New(env *kernel.Env, stats *nodestat.Collector, remedies Remedies) *Service {
	s := &Service{Env: env, stats: stats, remedies: remedies}
	s.set = &hold.Deed[setting]{Kind: "watch.set", Weigh: weighSet, Impact: s.impact, Run: s.runSet}
	s.remove = &hold.Deed[named]{Kind: "watch.remove", Weigh: weighRemove, Run: s.runRemove,
		Impact: func(tx *raftstore.Tx, n named) ([]*hold.Touch, error) {
			return []*hold.Touch{{
				Kind: "watch", Name: n.Name,
				Words: "is red for " + rpc.Count(len(Find(tx, n.Name).GetReds()), "thing") + " now; work on those stops",
			}}, nil
		}}
	return s
}

// Module returns what watches add to a cell.
func (s *Service) Module() kernel.Module {
	return kernel.Module{
		Name:    "watch",
		Needs:   []string{"measure", "inspect", "remedy", "nodestat"},
		Deeds:   []hold.Definition{s.set, s.remove},
		Phrases: s.phrases(),
		Doors: func(r grpc.ServiceRegistrar) {
			cellwardv1.RegisterWatchServiceServer(r, s)
		},
		LeaderLoops: kernel.Loops{"reads": s.loopLook},
	}
}

// A request is a watch as someone gave it. What it leaves out of one that exists stays as it is.
type request struct {
	name, metric, comparison string
	threshold                *float64
	grace                    *time.Duration
}

// slug returns words as a name: "Parked asks" is parked-asks.
func slug(words string) string {
	return strings.Join(strings.FieldsFunc(rpc.Name(words), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}), "-")
}

// readMetric returns a metric as it is kept, and the name of a watch on it that is given none.
func readMetric(typed string) (metric, name string, err error) {
	path, ofWorld := strings.CutPrefix(rpc.Name(typed), worldMark)
	if !ofWorld {
		metric = strings.ReplaceAll(slug(typed), "_", "-")
		if _, ok := metrics[metric]; !ok {
			return "", "", rpc.Invalid("there is no metric %s; there are %s, and world:WORLD/VARIABLE",
				rpc.Quote(typed), strings.Join(metricNames(), ", "))
		}
		return metric, metric, nil
	}
	which, variable, _ := strings.Cut(path, "/")
	which, variable = slug(which), strings.TrimSpace(variable)
	if which == "" || slug(variable) == "" || len(path) > metricBytes ||
		strings.ContainsFunc(variable, unicode.IsControl) {
		return "", "", rpc.Invalid("a world's metric reads world:WORLD/VARIABLE, as in world:epidemic/infected, "+
			"in at most %d bytes", metricBytes)
	}
	return worldMark + which + "/" + variable, which + "-" + slug(variable), nil
}

var comparisons = map[string]string{
	">": above, "over": above, "more-than": above, "greater-than": above, above: above,
	">=": atLeast, "≥": atLeast, atLeast: atLeast,
	"<": below, "under": below, "less-than": below, below: below, "<=": atMost, "≤": atMost, atMost: atMost,
}

// whole returns the setting that a wish comes to.
func (w request) whole(tx *raftstore.Tx) (s setting, err error) {
	s.Name = rpc.Name(w.name)
	if w.metric != "" {
		var usual string
		s.Metric, usual, err = readMetric(w.metric)
		if err != nil {
			return s, err
		}
		s.Name = cmp.Or(s.Name, usual)
	}
	was := Find(tx, s.Name)
	if was == nil && (w.metric == "" || w.comparison == "" || w.threshold == nil) {
		return s, rpc.Invalid("there is no watch named %s, and a new one needs a metric, a comparison and a threshold, "+
			"as in “watch parked-asks above 100”", rpc.Quote(s.Name))
	}
	s.Metric, s.Comparison, s.Threshold, s.GraceSeconds = cmp.Or(s.Metric, was.GetMetric()),
		was.GetComparison(), was.GetThreshold(), time.Duration(was.GetGrace()).Seconds()
	if w.comparison != "" {
		s.Comparison = comparisons[cmp.Or(slug(w.comparison), rpc.Name(w.comparison))]
		if s.Comparison == "" {
			return s, rpc.OneOf("comparison", w.comparison, above, atLeast, below, atMost)
		}
	}
	if w.threshold != nil {
		s.Threshold = *w.threshold
	}
	if w.grace != nil {
		s.GraceSeconds = w.grace.Seconds()
	}
	return s, nil
}

func weighSet(tx *raftstore.Tx, s setting) (terms hold.Terms, _ error) {
	was := Find(tx, s.Name)
	switch err := token.CheckName(s.Name); {
	case err != nil:
		return terms, rpc.Invalid("the watch's name: %v; give it one, as in “… as backlog”", err)
	case math.IsNaN(s.Threshold) || math.IsInf(s.Threshold, 0):
		return terms, rpc.Invalid("threshold must be a number")
	case slices.Contains(measure.Names, s.Metric) && (s.Threshold < 0 || s.Threshold > 1):
		return terms, rpc.Invalid("%s runs from 0 to 1, and so does its threshold; write 0.9, or 90%%", s.Metric)
	case s.GraceSeconds < 0 || s.GraceSeconds > longestGrace.Seconds():
		return terms, rpc.Invalid("a watch's grace is from nothing to 24 hours")
	case was != nil && was.Metric != s.Metric:
		return terms, rpc.Conflict("watch %s is on %s; choose another name", s.Name, was.Metric)
	case was != nil && was.rule() == s.watch().rule():
		return terms, rpc.Conflict("watch %s is red when %s already", s.Name, was.rule())
	case was == nil && len(All(tx)) >= maxWatches+len(builtIn):
		return terms,
			rpc.Conflict("the cell has %d watches of its own, which is the most that it can; remove some", maxWatches)
	}
	terms = hold.Terms{
		Class: hold.Consequential, Words: fmt.Sprintf("Add watch %s, which is red when %s.", s.Name, s.watch().rule()),
	}
	if was != nil {
		terms.Binding, terms.Words = was.rule(), fmt.Sprintf("Make watch %s red when %s. Until now it is red when %s.",
			s.Name, s.watch().rule(), was.rule())
	}
	return terms, nil
}

func (s *Service) impact(tx *raftstore.Tx, given setting) ([]*hold.Touch, error) {
	w := given.watch()
	r, would := newGauge(tx, s.stats.Last()).read(w.Metric), "would not be red"
	if w.holds(r) {
		would = "would be red"
	}
	return []*hold.Touch{
		{Kind: "watch", Name: w.Name, Words: would + " as things stand (" + r.words + ")"},
		{Kind: "intention", Name: w.Owner(), Words: "answers its reds, and pulls routine levers with nobody's Yes"},
	}, nil
}

func (s *Service) runSet(tx *raftstore.Tx, on hold.Occasion, given setting) error {
	w := given.watch()
	was := Find(tx, given.Name)
	w.Reds, w.Recoveries = was.GetReds(), was.GetRecoveries()
	watches.Put(tx, w)
	now := newGauge(tx, s.stats.Last()).read(w.Metric).words
	if err := on.Append(tx, "watch.set", w.Ref(), record.Subject{"rule": w.rule()}); err != nil {
		return err
	}
	return on.Done(tx, "Watch %s is red when %s. Now: %s.", w.Name, w.rule(), now)
}

func weighRemove(tx *raftstore.Tx, n named) (hold.Terms, error) {
	w := Find(tx, n.Name)
	switch {
	case w == nil:
		return hold.Terms{}, rpc.Missing("there is no watch named %s; say “show the watches”", rpc.Quote(n.Name))
	case w.isBuiltIn():
		return hold.Terms{}, rpc.Conflict("watch %s is built in, and stays; its threshold can be set", n.Name)
	}
	return hold.Terms{
		Class: hold.Consequential, Binding: w.rule(),
		Words: fmt.Sprintf("Remove watch %s, which is red when %s.", w.Name, w.rule()),
	}, nil
}

func (s *Service) runRemove(tx *raftstore.Tx, on hold.Occasion, n named) error {
	watches.Delete(tx, raftstore.Text(n.Name))
	s.graces.forget(func(name string) bool { return name != n.Name })
	if err := on.Append(tx, "watch.removed", "watches/"+n.Name, record.Subject{}); err != nil {
		return err
	}
	return on.Done(tx, "Watch %s is removed.", n.Name)
}
