package people

import (
	"github.com/cellward/cellward/cell/internal/kernel/principal"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// KindOf says what bears a seat. It is a person only if the cell has it on record as
// a seat that they logged in for. Anything narrowed from one may be in a script's hands.
func KindOf(tx *raftstore.Tx, seat *token.Seat) principal.Kind {
	if seat.IsLease() {
		return principal.Body
	}
	issued, err := seats.Get(tx, raftstore.Text(seat.Chain[0]))
	if err != nil || issued.Role == script || len(seat.Chain) > 1 {
		return principal.Token
	}
	return principal.Person
}
