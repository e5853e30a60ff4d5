package drill

import (
	"context"
	"fmt"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"

	"github.com/cellward/cellward/gateway/client"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// A master can give a grave act its Yes.
type master struct {
	*client.Client
	secret string // of their authenticator
	step   uint64 // of the last code that they gave
}

// code returns one that has not been used. The next step's serves too, so there are two at any time.
func (m *master) code() string {
	const period = 30
	m.step = max(m.step+1, uint64(time.Now().Unix()/period))
	code, _ := hotp.GenerateCode(m.secret, m.step) // the cell made the secret
	return code
}

func enrol(ctx context.Context, owner *client.Client, name string) (*master, error) {
	enrolment, err := owner.EnrollPerson(ctx, &pb.EnrollPersonRequest{Name: name})
	if err != nil {
		return nil, fmt.Errorf("enrol %s: %w", name, err)
	}
	key, err := otp.NewKeyFromURL(enrolment.OtpauthUri)
	if err != nil {
		return nil, err
	}
	return &master{secret: key.Secret()}, nil
}

// seatMaster gives the cell a second master, whose seat is the cell's from then on.
func (c *cell) seatMaster(ctx context.Context) error {
	const name = "drill"
	door, err := c.Client(0)
	if err != nil {
		return err
	}
	owner, err := enrol(ctx, door, "owner")
	if err != nil {
		return err
	}
	owner.Client = door
	second, err := enrol(ctx, door, name)
	if err != nil {
		return err
	}
	declared, err := door.DeclareMaster(ctx, &pb.DeclareMasterRequest{Name: name})
	if err != nil {
		return err
	}
	if err := c.agree(ctx, &pb.Hold{Id: declared.HoldId}, owner); err != nil {
		return err
	}
	seat, err := door.CreateSeat(ctx, &pb.CreateSeatRequest{Person: name, Code: second.code()})
	if err != nil {
		return err
	}
	c.Seat, c.masters = seat.Token, [2]*master{owner, second}
	second.Client, err = c.Client(0)
	return err
}

// agree gives a grave hold the code of the first, and the clicks of the others.
func (c *cell) agree(ctx context.Context, h *pb.Hold, masters ...*master) (err error) {
	code := masters[0].code()
	for _, m := range masters {
		h, err = m.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: h.Id, Code: code})
		if err != nil {
			return err
		}
		code = ""
	}
	if h.Status != "confirmed" {
		return fmt.Errorf("the hold for %s is %s: %s", h.Act, h.Status, h.Why)
	}
	c.governed = append(c.governed, h)
	return nil
}
