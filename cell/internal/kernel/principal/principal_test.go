package principal

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cellward/cellward/did/token"
)

func TestWhatFollowsFromAnAskNeitherGovernsNorIsDirect(t *testing.T) {
	ada := Principal{Kind: Person, Name: "ada", Governs: true}
	if !ada.Direct() || ada.As(Token).Direct() {
		t.Error("a person at a door is direct, and nobody else")
	}
	for _, p := range []Principal{ada.Via("clerk"), ada.InTrial("t1")} {
		if p.Governs || p.Direct() || !p.InPerson() {
			t.Errorf("got %+v", p)
		}
	}
}

func TestBranchesShareNothing(t *testing.T) {
	trunk := Principal{Through: append(make([]string, 0, 4), "plan")}
	left, right := trunk.Via("left"), trunk.Via("right")
	if !slices.Equal(left.Through, []string{"plan", "left"}) || !slices.Equal(right.Through, []string{"plan", "right"}) {
		t.Errorf("got %v and %v", left.Through, right.Through)
	}
}

func TestWokenWorkHasBothInitiatorsAndTheSettersRoot(t *testing.T) {
	duty := Principal{Kind: Intention, Initiators: []string{"ada", "max"}, Root: Root{Marker: "own"}}
	setter := Principal{Kind: Peer, Peer: "did/two", Initiators: []string{"lin", "ada"}, Root: Root{Marker: "theirs"}}
	got := duty.WokenBy(setter)
	if !slices.Equal(got.Initiators, []string{"ada", "lin", "max"}) || got.Root != setter.Root || got.Peer != setter.Peer {
		t.Errorf("got %+v", got)
	}
}

func TestWokenWorkHasTheNarrowerLevel(t *testing.T) {
	const universe, ops token.Scope = "u:one", "u:one/f:ops"
	ledByAda := OfKernel(ops)
	ledByAda.Initiators = []string{"ada"}
	for _, c := range []struct {
		own    token.Scope
		setter Principal
		want   token.Scope
	}{
		{universe, Principal{Kind: Person, Level: ops}, ops},
		{ops, Principal{Kind: Person, Level: universe}, ops},
		{universe, OfKernel(ops), universe},
		{universe, ledByAda, ops},
	} {
		if got := (Principal{Level: c.own}).WokenBy(c.setter).Level; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestALineageKeepsWhatARowHasNoFieldFor(t *testing.T) {
	grant := uint32(3)
	p := Principal{
		Kind: Peer, Initiators: []string{"ada"}, Trial: "t1", Trails: []*Trail{{Did: "did"}},
		Root: Root{Marker: "root", Grant: &grant},
	}
	if got := p.Lineage().Principal("row"); !reflect.DeepEqual(got, p) {
		t.Errorf("got %+v", got)
	}
	if got := p.Afresh().Lineage().Principal("row").Root; got != (Root{Marker: "row"}) {
		t.Errorf("a row with no root has %+v", got)
	}
}
