package hold

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cellward/cellward/conformance/fixtures"
)

// offer is Interlock.yes without the store, for a person whose code is right if they give one.
func offer(h *Hold, masters []string, person string, code bool) string {
	switch what := h.wants(person, masters); {
	case what == needCode && !code, what == "" && !slices.Contains(h.Yeses, person):
		return "refused"
	case what != "":
		h.take(person, what)
	}
	if len(h.needs(masters)) == 0 {
		return Confirmed
	}
	return Open
}

func TestTheLadderIsAsTheFixtureSays(t *testing.T) {
	var fixture struct {
		Holds []struct {
			Why, Class, Asker string
			InPerson          bool `json:"in_person"`
			FourEyes          bool `json:"four_eyes"`
			Masters           []string
			Approvers         [][]string
			Steps             []struct {
				Person, Then string
				Code         bool
			}
		}
	}
	fixtures.Load(t, "ladder.json", &fixture)
	for _, c := range fixture.Holds {
		h := &Hold{Class: c.Class, Asker: c.Asker, InPerson: c.InPerson, FourEyes: c.FourEyes}
		for _, names := range c.Approvers {
			h.Approvers = append(h.Approvers, &Approvers{Names: names})
		}
		for i, step := range c.Steps {
			if got := offer(h, c.Masters, step.Person, step.Code); got != step.Then {
				t.Errorf("%s: step %d, by %s, is %s and not %s", c.Why, i+1, step.Person, got, step.Then)
			}
		}
	}
}

// Masters come and go between the calls, as they may while a hold is open.
func TestNoOrderOfCallsConfirmsAHoldWithoutThoseItNeeds(t *testing.T) {
	people := []string{"ada", "lin", "mia", "owner"}
	someone := rapid.SampledFrom(people)
	some := rapid.SliceOfNDistinct(someone, 1, 3, rapid.ID)
	confirmed := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			h := &Hold{Class: rapid.SampledFrom(classes[1:]).Draw(t, "class"), FourEyes: rapid.Bool().Draw(t, "four eyes")}
			h.Asker = rapid.OneOf(someone, rapid.Just("")).Draw(t, "asker")
			h.InPerson = h.Asker != "" && rapid.Bool().Draw(t, "in person")
			for _, names := range rapid.SliceOfN(some, 0, 2).Draw(t, "approvers") {
				h.Approvers = append(h.Approvers, &Approvers{Names: names})
			}
			masters, status := some.Draw(t, "masters"), Open
			var coded, agreed []string
			for calls := 0; calls < 12 && status != Confirmed; calls++ {
				if rapid.IntRange(0, 7).Draw(t, "change") == 7 {
					masters = some.Draw(t, "masters")
				}
				person, code := someone.Draw(t, "person"), rapid.Bool().Draw(t, "code")
				status = offer(h, masters, person, code)
				if status != "refused" && !slices.Contains(agreed, person) {
					agreed = append(agreed, person)
				}
				if status != "refused" && code {
					coded = append(coded, person)
				}
			}
			if status == Confirmed {
				confirmed++
				if fault := faultOf(h, masters, coded, agreed); fault != "" {
					t.Fatalf("%v was confirmed by %v under %v, with %s", h, agreed, masters, fault)
				}
			}
		}
	})
	if confirmed < 200 {
		t.Fatalf("only %d holds were confirmed", confirmed)
	}
}

// faultOf states the rule a second time, from who gave what.
func faultOf(h *Hold, masters, coded, agreed []string) string {
	meet := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(person string) bool { return slices.Contains(b, person) })
	}
	counted := agreed
	if h.FourEyes {
		counted = without(agreed, h.Asker)
	}
	switch grave := h.Class == Grave; {
	case slices.ContainsFunc(h.Approvers, func(list *Approvers) bool { return !meet(list.Names, counted) }):
		return "a level's approvers left out"
	case len(h.Approvers) == 0 && !meet(counted, masters) && !slices.Contains(counted, h.Asker):
		return "neither its asker nor a master"
	case grave && h.InPerson && !slices.Contains(coded, h.Asker), grave && !h.InPerson && !meet(coded, masters):
		return "no code from whom it must come"
	case grave && !meet(agreed, masters):
		return "no master's click"
	case grave && len(masters) > 1 && len(agreed) < 2:
		return "one person alone"
	}
	return ""
}
