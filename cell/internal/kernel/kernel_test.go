package kernel

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
)

// withNeeds returns some modules, beside empty ones for those that the kernel needs.
func withNeeds(modules ...Module) []Module {
	for _, name := range needs {
		modules = append(modules, Module{Name: name})
	}
	return modules
}

func TestOpenNamesAModuleThatIsMissingOrDoubled(t *testing.T) {
	for want, modules := range map[string][]Module{
		"module level is left out, and kernel needs it": withNeeds()[1:],
		"module shelf is left out, and desk needs it":   withNeeds(Module{Name: "desk", Needs: []string{"shelf"}}),
		"module level is listed twice":                  withNeeds(Module{Name: "level"}),
	} {
		if _, err := Open(&Env{}, Options{}, modules); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOpenGathersWhatTheModulesDo(t *testing.T) {
	idle := func(context.Context) error { return nil }
	service := func(name string) Services {
		return func(r grpc.ServiceRegistrar) { r.RegisterService(&grpc.ServiceDesc{ServiceName: name}, nil) }
	}
	desk := Module{
		Name: "desk", Doors: service("desk.Door"), NodeServices: service("desk.Internal"),
		LeaderLoops: Loops{"sweep": idle}, NodeLoops: Loops{"count": idle},
	}
	env := &Env{Store: storetest.Open(t)}
	k, err := Open(env, Options{}, withNeeds(desk))
	if err != nil || env.Asks == nil || env.Holds == nil {
		t.Fatalf("got %+v, %v", env, err)
	}

	loops := fmt.Sprint(slices.Sorted(maps.Keys(k.LeaderLoops)), slices.Sorted(maps.Keys(k.NodeLoops)))
	if loops != "[desk/sweep kernel/holds kernel/inboxes kernel/receipts] [desk/count]" {
		t.Errorf("the loops are %s", loops)
	}
	doors, internal := grpc.NewServer(), grpc.NewServer()
	k.RegisterDoors(doors)
	k.RegisterNodeServices(internal)
	serves := func(s *grpc.Server, name string) bool {
		_, ok := s.GetServiceInfo()[name]
		return ok
	}
	if !serves(doors, "desk.Door") || !serves(internal, "desk.Internal") || serves(doors, "desk.Internal") {
		t.Errorf("callers reach %v, and nodes %v", doors.GetServiceInfo(), internal.GetServiceInfo())
	}
}
