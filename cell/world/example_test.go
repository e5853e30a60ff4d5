package world_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cellward/cellward/cell/world"
)

const race = `{
  "name": "Race to 10",
  "entity_types": [{"name": "runner", "role": "agent", "properties": [{"name": "distance", "type": "float", "default": 0}]}],
  "entities": [{"id": "alice", "entity_type": "runner", "name": "Alice"}, {"id": "bob", "entity_type": "runner", "name": "Bob"}],
  "actions": [{"name": "sprint", "actor_type": "runner", "effects_on_success": [
    {"operation": "add", "target": "actor", "field": "distance", "value": "$random(1, 3)"}]}],
  "termination_conditions": [{"name": "finish_line", "check_type": "expr",
    "params": {"expr": "$state.entities.alice.distance >= 10 || $state.entities.bob.distance >= 10"}}],
  "temporal": {"max_rounds": 20}
}`

func ExampleSimulate() {
	w, err := world.Simulate(context.Background(), "../../docs/examples/worlds/race.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(w.Summary())
	// Output:
	// Race to 10 (seed 0): ended by finish_line in round 5, after 33 events.
	// Winner: alice
	//   alice distance=10
	//   bob distance=10
}

// An agent is one function. A call to a language model would go here.
func ExampleKernel_Load() {
	sprinter := func(_ context.Context, _ string, _ *world.Perception, _ []string) (*world.Decision, error) {
		return &world.Decision{Action: "sprint"}, nil
	}
	w, err := world.Kernel{Seed: 42, Agent: sprinter}.Load([]byte(race))
	if err != nil {
		log.Fatal(err)
	}
	if err := w.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.TerminatedBy(), w.Round())
	for e := range w.Entities() {
		fmt.Println(e.ID(), e.Number("distance"))
	}
	for e := range w.Events() {
		if e.Type == "simulation_end" {
			fmt.Println(e.Narrative)
		}
	}
	// Output:
	// finish_line 5
	// alice 10
	// bob 7
	// Simulation ended after 5 rounds.
}

// A host that gets its decisions from elsewhere takes each turn itself. Here it
// also hands the run to a successor while a decision is due.
func ExampleWorld_Next() {
	k := world.Kernel{Seed: 42}
	first, err := k.Load([]byte(race))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	turns, _ := first.Next(ctx)
	fmt.Println(turns[0].Entity, "may", turns[0].Valid)
	saved, _ := first.Snapshot()

	second, err := k.Resume(first.Template(), saved)
	if err != nil {
		log.Fatal(err)
	}
	for !second.Finished() {
		turns, err := second.Next(ctx)
		if len(turns) > 0 {
			err = second.Decide(ctx, &world.Decision{Action: "sprint"})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(second.TerminatedBy(), second.Round())
	// Output:
	// alice may [sprint]
	// finish_line 5
}

func ExampleDefaultRegistry() {
	mine := world.DefaultRegistry().Fork()
	err := mine.Effects.Register("grant_gold", func(spec world.Spec) world.Effect {
		amount := spec.Get("value").Number(1) // read once, at load
		return func(c *world.Context, _ world.Target) error {
			return c.Set(c.Actor, "gold", c.Actor.Number("gold")+amount)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	w, err := world.Kernel{Registry: mine, MaxRounds: 3}.Load([]byte(`{
		"entity_types": [{"name": "miner"}],
		"entities": [{"id": "digger", "entity_type": "miner"}],
		"actions": [{"name": "dig", "actor_type": "miner", "effects_on_success": [{"operation": "grant_gold", "value": 5}]}]
	}`))
	if err == nil {
		err = w.Run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.State().Entity("digger").Number("gold"))
	// Output: 15
}

func ExampleKernel_Lint() {
	for _, issue := range (world.Kernel{}).Lint([]byte(`{
		"entity_types": [{"name": "runner"}],
		"actions": [{"name": "sprint", "actor_type": "runer", "cooldown_round": 1}]
	}`)) {
		fmt.Println(issue.Severity, strings.ReplaceAll(issue.String(), ". ", ".\n  "))
	}
	// Output:
	// error actions[0].actor_type: unknown entity type "runer".
	//   Did you mean "runner"?
	// warning termination_conditions: no termination condition, so every run uses all its time.
	//   Add one, unless running out of time is the point.
	// warning actions[0].cooldown_round: unknown key "cooldown_round".
	//   Did you mean "cooldown_rounds"?
}
