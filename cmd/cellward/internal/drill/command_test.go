package drill

import (
	"slices"
	"testing"
	"time"
)

func TestDrillPlans(t *testing.T) {
	flags := commandFlags{plan: Plan{Seed: 5, For: time.Minute}, runs: 1}
	plans, err := flags.plans(nil, false)
	if err != nil || len(plans) != len(Drills)-2 ||
		slices.ContainsFunc(plans, func(p Plan) bool { return p.Name == Storm }) {
		t.Errorf("with no names: %v, %v; want all but storm and upgrade", plans, err)
	}
	flags.runs = 2
	plan := func(name string, seed uint64) Plan { return Plan{Name: name, Seed: seed, For: time.Minute} }
	want := []Plan{plan("flap", 5), plan("flap", 6), plan("storm", 5), plan("storm", 6)}
	if plans, err = flags.plans([]string{"Flap,", "storm"}, true); err != nil || !slices.Equal(plans, want) {
		t.Errorf("got %v, %v; want %v", plans, err, want)
	}
}
