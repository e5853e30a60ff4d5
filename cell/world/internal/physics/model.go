// Package physics integrates a world's coupled differential equations with the
// classical fourth-order Runge-Kutta method.
package physics

import (
	"math"
	"slices"

	"github.com/cellward/cellward/cell/world/internal/doc"
	"github.com/cellward/cellward/cell/world/internal/limits"
	"github.com/cellward/cellward/cell/world/internal/state"
	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Model is a compiled physics section. The numbers live in a State.
type Model struct {
	variables []*variable
	rated     []*variable
	substeps  int
	cost      int // of evaluating every rate once
}

type variable struct {
	name string
	*state.Quantity
	rate      rate
	source    *binding
	writeback *binding
}

// A binding ties a variable to one property of the living entities of a type.
type binding struct {
	entityType, property string
	how                  string // a source's reduce, or a writeback's mode
}

// Compile reads a physics section, declaring its quantities in the state's
// schema and giving them their starting values.
func Compile(n doc.Node, s *state.State) *Model {
	m := &Model{substeps: min(max(n.Get("substeps").Int(4), 1), limits.Substeps)}
	s.PhysicsTime = n.Get("time").Number(0)
	rates := rateCompiler{quantities: s.Schema.Quantities}
	declare := func(name string, q *state.Quantity, start float64) {
		q.Slot = len(s.Quantities)
		s.Schema.Quantities[name] = q
		s.Quantities = append(s.Quantities, start)
		rates.names = append(rates.names, name)
	}

	var sources []doc.Node // of the rates, which can be compiled once every name is known
	for spec := range n.Get("variables").Items() {
		v, start := readVariable(spec, s.Schema)
		if s.Schema.Quantities[v.name] != nil {
			spec.Get("name").Fail("Rename one of them.", "the variable %s is declared twice", doc.Quote(v.name))
			continue
		}
		declare(v.name, v.Quantity, start)
		m.variables = append(m.variables, v)
		if rate := spec.Get("rate"); rate.Present() {
			m.rated, sources = append(m.rated, v), append(sources, rate)
		}
	}
	for name, param := range n.Get("params").Members() {
		if s.Schema.Quantities[name] != nil {
			param.Warn("Rename one of them.", "the variable %s hides this param", doc.Quote(name))
			continue
		}
		declare(name, &state.Quantity{Bounds: value.Unbounded}, param.Number(0))
	}
	rates.names = append(rates.names, "t", "pi", "e", "tau")
	for i, v := range m.rated {
		v.rate = rates.source(sources[i])
	}
	m.cost = rates.cost
	return m
}

func readVariable(spec doc.Node, schema *state.Schema) (v *variable, start float64) {
	v = &variable{
		name:      spec.Get("name").Name(),
		Quantity:  &state.Quantity{Variable: true, Bounds: doc.Bounds(spec.Get("min"), spec.Get("max"), value.Unbounded)},
		source:    readBinding(spec.Get("source"), schema, "reduce", "sum", "avg", "mean", "min", "max", "count"),
		writeback: readBinding(spec.Get("writeback"), schema, "mode", "broadcast", "distribute"),
	}
	spec.RejectUnbuilt("noise")
	start = spec.Get("value").Number(0)
	switch {
	case v.source != nil && spec.Get("rate").Present():
		spec.Get("rate").Fail("A source overwrites the variable every tick; keep one of them.",
			"%s has both a rate and a source", doc.Quote(v.name))
	case v.source == nil && v.Bounds.Clamp(start) != start:
		spec.Get("value").Fail("Start it between its min and max.", "the initial value of %s, %v, is outside its bounds",
			doc.Quote(v.name), start)
	}
	return v, start
}

// readBinding reads a source or a writeback. The first of the ways is the default.
func readBinding(n doc.Node, schema *state.Schema, key string, ways ...string) *binding {
	if !n.Used() {
		return nil
	}
	b := &binding{entityType: n.Get("entity_type").Name(), how: n.Get(key).Keyword(ways[0])}
	b.property = n.Get("property").Text("")
	if b.how != "count" {
		n.Get("property").Name()
	}
	if !slices.Contains(ways, b.how) {
		n.Get(key).Unknown(key, b.how, ways)
	}
	if schema.Types[b.entityType] == nil && b.entityType != "" {
		n.Get("entity_type").Warn("Declare it in entity_types.", "unknown entity type %s", doc.Quote(b.entityType))
	}
	return b
}

// Variables returns the names of the variables in declaration order.
func (m *Model) Variables() []string {
	names := make([]string, len(m.variables))
	for i, v := range m.variables {
		names[i] = v.name
	}
	return names
}

// Tick advances the state by dt and returns the data of the events to log. With
// a dt of 0 it only reads the sources and writes back.
func (m *Model) Tick(s *state.State, dt float64) []map[string]any {
	if len(m.variables) == 0 {
		return nil
	}
	s.Meter.At = "physics"
	next, err := m.advance(s, dt)
	if err != nil {
		return []map[string]any{{"type": "physics_error", "error": err.Error(), "dt": dt}}
	}
	s.PhysicsTime += dt
	var reports []map[string]any
	for i, x := range next {
		v := m.rated[i]
		old, now := s.Quantities[v.Slot], v.Bounds.Clamp(x)+0
		s.Quantities[v.Slot] = now
		if math.Abs(now-old) > 1e-12 {
			reports = append(reports, map[string]any{
				"type": "physics_step", "variable": v.name, "dt": dt,
				"old_value": value.Round(old, 6), "new_value": value.Round(now, 6),
			})
		}
	}
	for _, v := range m.variables {
		if report := v.writeBack(s); report != nil {
			reports = append(reports, report)
		}
	}
	return reports
}

// advance refreshes the sources and returns the rated variables dt later.
func (m *Model) advance(s *state.State, dt float64) ([]float64, error) {
	for _, v := range m.variables {
		if v.source == nil {
			continue
		}
		x := v.source.read(s)
		if !value.Finite(x) {
			return nil, errOverflow
		}
		s.Quantities[v.Slot] = x
	}
	if !value.Finite(s.PhysicsTime + dt) {
		return nil, errOverflow
	}
	if dt <= 0 || !s.Meter.Spend(len(s.Quantities)+m.substeps*m.cost) {
		return nil, nil
	}
	return m.integrate(s.Quantities, s.PhysicsTime, dt)
}

// integrate takes the substeps. Products are wrapped in float64 so that no
// processor fuses them with the sums.
func (m *Model) integrate(quantities []float64, t, dt float64) ([]float64, error) {
	n, h := len(m.rated), dt/float64(m.substeps)
	scratch := make([]float64, 5*n)
	y, k1, k2, k3, k4 := scratch[:n], scratch[n:2*n], scratch[2*n:3*n], scratch[3*n:4*n], scratch[4*n:]
	for i, v := range m.rated {
		y[i] = quantities[v.Slot]
	}
	p := point{quantities: slices.Clone(quantities)}
	// stage fills k with the slopes at a distance ahead along the slopes given.
	stage := func(k []float64, ahead float64, along []float64) {
		p.time = t + ahead
		for i, v := range m.rated {
			p.quantities[v.Slot] = y[i]
			if along != nil {
				p.quantities[v.Slot] += float64(ahead * along[i])
			}
		}
		for i, v := range m.rated {
			k[i] = v.rate(&p)
		}
	}
	for range m.substeps {
		stage(k1, 0, nil)
		stage(k2, h/2, k1)
		stage(k3, h/2, k2)
		stage(k4, h, k3)
		if p.fault != nil {
			return nil, p.fault
		}
		for i := range y {
			y[i] += float64((h / 6) * (k1[i] + float64(2*k2[i]) + float64(2*k3[i]) + k4[i]))
			if !value.Finite(y[i]) {
				return nil, errNotFinite
			}
		}
		t += h
	}
	return y, nil
}

func (b *binding) read(s *state.State) float64 {
	entities := s.Living(b.entityType)
	if len(entities) == 0 || b.how == "count" {
		return float64(len(entities))
	}
	total, low, high := 0.0, math.Inf(1), math.Inf(-1)
	for _, e := range entities {
		x := e.Number(b.property)
		total, low, high = total+x, min(low, x), max(high, x)
	}
	switch b.how {
	case "min":
		return low
	case "max":
		return high
	case "avg", "mean":
		return total / float64(len(entities))
	}
	return total
}

func (v *variable) writeBack(s *state.State) map[string]any {
	b := v.writeback
	if b == nil {
		return nil
	}
	entities := s.Living(b.entityType)
	if len(entities) == 0 {
		return nil
	}
	x := s.Quantities[v.Slot]
	report := map[string]any{
		"type": "physics_writeback", "variable": v.name,
		"entity_type": b.entityType, "field": b.property, "count": float64(len(entities)),
	}
	if !entities[0].Type().Hides(b.property) {
		report["value"] = value.Round(x, 6)
	}
	if b.how == "distribute" {
		x /= float64(len(entities))
	}
	for _, e := range entities {
		if !s.Meter.Spend(limits.EffectCost) {
			break
		}
		s.SetNumber(e, b.property, x)
	}
	return report
}
