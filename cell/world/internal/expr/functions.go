package expr

import (
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/poker"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A function is the meaning of one $name(…). It returns nil for "missing", and
// leaves its arguments as they are.
type function struct {
	required int  // how many arguments it needs
	numeric  bool // in a value, every argument must be a number
	call     func(s *Scope, args []any) any
}

var functions = map[string]function{
	"random":        {2, true, randomInteger},
	"random_float":  {2, true, randomFloat},
	"random_choice": {1, false, randomChoice},
	"dice":          {0, true, dice},

	"min":   {1, true, extreme(value.Less)},
	"max":   {1, true, extreme(value.Greater)},
	"sum":   {0, true, func(_ *Scope, args []any) any { total, _ := sum(args); return total }},
	"avg":   {0, true, func(_ *Scope, args []any) any { total, n := sum(args); return total / max(n, 1) }},
	"abs":   {1, true, func(_ *Scope, args []any) any { return math.Abs(value.NumberOr(args[0], math.NaN())) }},
	"len":   {1, false, length},
	"first": {1, false, first},
	"any":   {0, false, func(s *Scope, args []any) any { return slices.ContainsFunc(spread(s, args), value.Truthy) }},
	"all":   {0, false, func(s *Scope, args []any) any { return !slices.ContainsFunc(spread(s, args), falsy) }},
	"in": {2, false, func(s *Scope, args []any) any {
		found, _ := contains(s, spread(s, args[1:]), args[0])
		return found
	}},
	"if":     {2, false, eagerIf},
	"lookup": {2, false, lookup},
	"entity": {1, false, func(s *Scope, args []any) any { return orNull(s.State.Entity(value.Text(args[0]))) }},

	"entities_of": {1, false, func(s *Scope, args []any) any { return ids(s.State.OfType(value.Text(args[0]))) }},
	"alive_of":    {1, false, func(s *Scope, args []any) any { return ids(s.State.Living(value.Text(args[0]))) }},
	"count":       {1, false, count},
	"find_first":  {2, false, findFirst},
	"sum_of":      {2, false, fold(0.0, arithmetic["+"])},
	"min_of":      {2, false, fold(nil, math.Min)},
	"max_of":      {2, false, fold(nil, math.Max)},

	"neighbors":      {2, false, func(s *Scope, args []any) any { return value.List(neighbors(s, args)) }},
	"neighbor_count": {2, false, neighborCount},
	"neighbor_sum":   {3, false, neighborSum},

	"entities_at":         {1, false, func(s *Scope, args []any) any { return ids(occupants(s, value.Text(args[0]))) }},
	"adjacent_entities":   {1, false, adjacentEntities},
	"within_range":        {2, false, withinRange},
	"distance":            {2, false, func(s *Scope, args []any) any { return float64(len(route(s, args)) - 1) }},
	"path_exists":         {2, false, func(s *Scope, args []any) any { return len(route(s, args)) > 0 }},
	"shortest_path":       {2, false, func(s *Scope, args []any) any { return route(s, args) }},
	"connected_component": {1, false, connectedComponent},

	"poker_score":     {1, false, pokerScore},
	"legal_moves":     onBoard("legal_moves", 2, []any{}),
	"is_threatened":   onBoard("is_threatened", 2, false),
	"is_in_check":     onBoard("is_in_check", 1, false),
	"is_in_checkmate": onBoard("is_in_checkmate", 1, false),
	"line_clear":      onBoard("line_clear", 2, true),
	"piece_at":        onBoard("piece_at", 1, nil),
	"square_empty":    onBoard("square_empty", 1, true),
}

// onBoard makes a function that the run's first board answers.
func onBoard(name string, required int, withNoBoard any) function {
	return function{required, false, func(s *Scope, args []any) any {
		if s.State.Board == nil {
			return withNoBoard
		}
		return s.State.Board.Answer(s.State, name, args)
	}}
}

func pokerScore(s *Scope, args []any) any {
	hole, _ := args[0].([]any)
	shared, _ := member(args, 1.0).([]any)
	if !s.spend(limits.EventCost + len(hole) + len(shared)) {
		return nil
	}
	return poker.Score(hole, shared)
}

// Functions returns the names of the $ functions, sorted.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

// spread lets a function take either one list or its items.
func spread(s *Scope, args []any) []any {
	if len(args) == 1 {
		if list, ok := args[0].([]any); ok && s.spend(len(list)) {
			return list
		}
	}
	return args
}

// integer truncates v, which must be within the range where floats are exact.
func integer(v any) (int64, bool) {
	x, ok := value.Number(v)
	if !ok || math.Abs(x) > 1<<53 {
		return 0, false
	}
	return int64(x), true
}

func randomInteger(s *Scope, args []any) any {
	a, ok1 := integer(args[0])
	b, ok2 := integer(args[1])
	if !ok1 || !ok2 {
		return nil
	}
	low, high := min(a, b), max(a, b)
	return value.Of(float64(low + s.Rand.Below(high-low+1)))
}

func randomFloat(s *Scope, args []any) any {
	a, ok1 := value.Number(args[0])
	b, ok2 := value.Number(args[1])
	if !ok1 || !ok2 {
		return nil
	}
	return s.Rand.Uniform(a, b)
}

func randomChoice(s *Scope, args []any) any {
	pool := spread(s, args)
	if len(pool) == 0 {
		return nil
	}
	return pool[s.Rand.Index(len(pool))]
}

func dice(s *Scope, args []any) any {
	given := []any{1.0, 6.0}
	copy(given, args)
	n, ok1 := integer(given[0])
	sides, ok2 := integer(given[1])
	if !ok1 || !ok2 || !s.spend(int(min(max(n, 0), math.MaxInt32))) {
		return nil
	}
	total := 0.0
	for range n {
		total += float64(1 + s.Rand.Below(max(sides, 1)))
	}
	return total
}

func extreme(beats value.Comparison) func(*Scope, []any) any {
	return func(s *Scope, args []any) any {
		best := args[0]
		for _, v := range args[1:] {
			better, ok := beats.Apply(v, best)
			if !ok || !s.weigh(v) {
				return nil
			}
			if better {
				best = v
			}
		}
		return best
	}
}

// sum adds the arguments that are numbers or booleans, and counts them.
func sum(args []any) (total, n float64) {
	for _, v := range args {
		if _, isText := v.(string); isText {
			continue
		}
		if x, ok := value.Number(v); ok {
			total += x
			n++
		}
	}
	return total, n
}

func length(s *Scope, args []any) any {
	switch v := args[0].(type) {
	case string:
		s.weigh(v)
		return float64(utf8.RuneCountInString(v))
	case []any:
		return float64(len(v))
	case map[string]any:
		return float64(len(v))
	}
	return 0.0
}

func falsy(v any) bool { return !value.Truthy(v) }

func first(s *Scope, args []any) any {
	for _, v := range spread(s, args) {
		if v != nil {
			return v
		}
	}
	return nil
}

func eagerIf(_ *Scope, args []any) any {
	if value.Truthy(args[0]) {
		return args[1]
	}
	return member(args, 2.0)
}

func lookup(s *Scope, args []any) any {
	var v any = s.State.Schema.Tables
	for _, key := range args[:min(len(args), 3)] {
		v = member(v, key)
	}
	return v
}
