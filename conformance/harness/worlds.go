package harness

import (
	"encoding/json"
	"os"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// ExampleWorld returns the template of one of the manual's worlds.
func ExampleWorld(name string) string {
	return string(Must(os.ReadFile("../../docs/examples/worlds/" + name + ".json")))
}

// BeginWorld starts a world as the owner.
func (c *Cell) BeginWorld(req *cellwardv1.StartWorldRequest) *cellwardv1.World {
	c.T.Helper()
	w, err := c.StartWorld(c.T.Context(), req)
	Check(c.T, err)
	return w
}

// WorldNow returns a world as it is now.
func (c *Cell) WorldNow(w *cellwardv1.World) *cellwardv1.World {
	return Must(c.GetWorld(c.T.Context(), &cellwardv1.GetWorldRequest{Id: w.Id}))
}

// A TurnAsked is the words of a turn's ask.
type TurnAsked struct {
	Entity     string
	Valid      []string `json:"valid_actions"`
	Perception struct{ Round int }
}

// ReadTurn reads the ask that gives a body its turn.
func ReadTurn(words string) (turn TurnAsked) {
	if err := json.Unmarshal([]byte(words), &turn); err != nil {
		panic(err)
	}
	return turn
}
