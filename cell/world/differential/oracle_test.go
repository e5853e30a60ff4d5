// Package differential_test runs this engine beside env-kernel. Its tests are skipped
// unless CELLWARD_ORACLE names a Python that has fg-env 0.3.0; `.ci/long worlds` sees to that.
package differential_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/cellward/cellward/cell/world"
)

type object = map[string]any

// An oracle is a process that has env-kernel.
type oracle struct {
	requests *json.Encoder
	answers  *json.Decoder
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startOracle(t testing.TB) *oracle {
	python := os.Getenv("CELLWARD_ORACLE")
	if python == "" {
		t.Skip("CELLWARD_ORACLE does not name a Python that has fg-env")
	}
	cmd := exec.CommandContext(t.Context(), python, "testdata/oracle.py")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	return &oracle{json.NewEncoder(in), json.NewDecoder(out)}
}

// ask returns the result of a job, or what env-kernel raised.
func (o *oracle) ask(t testing.TB, request object) (object, error) {
	must(t, o.requests.Encode(request))
	var answer struct {
		Result object
		Error  string
	}
	must(t, o.answers.Decode(&answer))
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer.Result, nil
}

func TestTheContractHasEveryNameThatDoesSomething(t *testing.T) {
	theirs, err := startOracle(t).ask(t, object{"job": "contract"})
	must(t, err)
	ours := world.Kernel{}.Contract().Names
	var lacking []string
	for kind, own := range map[string]string{
		"effect_operations": "effects", "termination_check_types": "terminations", "resolution_archetypes": "resolutions",
		"phase_handlers": "phases", "domain_modules": "modules", "precondition_operators": "preconditions",
	} {
		for _, name := range theirs[kind].([]any) {
			if !slices.Contains(ours[own], name.(string)) {
				lacking = append(lacking, name.(string))
			}
		}
	}
	slices.Sort(lacking)
	listed := []string{"apply_status", "ecological", "economic", "health", "political", "remove_status"}
	if !slices.Equal(lacking, listed) {
		t.Errorf("the contract lacks %v, and the manual lists %v", lacking, listed)
	}
}
