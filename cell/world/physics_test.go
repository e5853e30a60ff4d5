package world_test

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

func physics(w *world.World) map[string]float64 { return maps.Collect(w.Physics()) }

// Halving the step of a fourth-order method divides its error by 16.
func TestPhysicsIsFourthOrder(t *testing.T) {
	const end = 3.0
	for name, system := range map[string]struct {
		variables string
		exact     float64
	}{
		"decay":      {`{"name": "x", "value": 1, "rate": "-x"}`, math.Exp(-end)},
		"logistic":   {`{"name": "x", "value": 0.1, "rate": "x*(1 - x)"}`, 1 / (1 + 9*math.Exp(-end))},
		"oscillator": {`{"name": "x", "value": 0, "rate": "v"}, {"name": "v", "value": 1, "rate": "-x"}`, math.Sin(end)},
		"driven":     {`{"name": "x", "value": 1, "rate": "x*cos(t)"}`, math.Exp(math.Sin(end))},
	} {
		errorWith := func(substeps int) float64 {
			w := play(t,
				fmt.Sprintf(`"rounds": %v, "physics": {"substeps": %d, "variables": [%s]}`, end, substeps, system.variables))
			return math.Abs(physics(w)["x"] - system.exact)
		}
		order := math.Log2(errorWith(32) / errorWith(64))
		t.Logf("%s: order %.3f", name, order)
		if math.Abs(order-4) > 0.1 {
			t.Errorf("%s converges at order %.3f, want 4", name, order)
		}
	}
}

func TestLotkaVolterraKeepsItsInvariant(t *testing.T) {
	const alpha, beta, delta, gamma = 1.1, 0.4, 0.1, 0.4
	for substeps, tolerance := range map[int]float64{4: 1e-3, 64: 1e-8} {
		w, err := world.Kernel{}.Load(fmt.Appendf(nil, `{"physics": {"substeps": %d,
			"params": {"alpha": %v, "beta": %v, "delta": %v, "gamma": %v},
			"variables": [{"name": "prey", "value": 10, "rate": "alpha*prey - beta*prey*pred"},
				{"name": "pred", "value": 5, "rate": "delta*prey*pred - gamma*pred"}]}}`, substeps, alpha, beta, delta, gamma))
		must(t, err)
		invariant := func() float64 {
			v := physics(w)
			return delta*v["prey"] - gamma*math.Log(v["prey"]) + beta*v["pred"] - alpha*math.Log(v["pred"])
		}
		start, drift, fewest := invariant(), 0.0, math.Inf(1)
		for !w.Finished() {
			must(t, w.Step(t.Context()))
			drift, fewest = max(drift, math.Abs(invariant()-start)), min(fewest, physics(w)["prey"])
		}
		t.Logf("%d substeps: drift %.2g over %d rounds", substeps, drift, w.Round())
		if !(drift <= tolerance) || fewest > 2 {
			t.Errorf("%d substeps: drift %g, want at most %g; the prey fell to %g, want a full cycle",
				substeps, drift, tolerance, fewest)
		}
	}
}
