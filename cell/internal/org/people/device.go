package people

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A device key opens nothing. It only has a login's wrong codes counted apart from those
// of strangers, so that they cannot lock its holder out. It is a device's id, sealed for
// one authenticator, and so ends with that. A device has a row once it has given a wrong code.
var devices = raftstore.NewTable("device", func(d *Device) raftstore.Key { return raftstore.Text(d.Id) })

func (p *Person) deviceLabel() string {
	return "device of " + p.Name + " with " + record.Hash(p.SealedSecret)
}

func (p *Person) deviceKey(cell *identity.Cell, id string) string {
	if !p.takesCode() {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(cell.Vault.Seal(p.deviceLabel(), []byte(id)))
}

// ownDeviceKey returns a key with a count of its own, for whoever gave a right code or the cell's secret.
func (p *Person) ownDeviceKey(cell *identity.Cell) string { return p.deviceKey(cell, rpc.NewID()) }

// sharedDeviceKey returns a key for whoever has only a seat's word. All such keys have one
// count, or a seat could make itself as many guesses as it liked.
func (p *Person) sharedDeviceKey(cell *identity.Cell) string {
	return p.deviceKey(cell, record.Hash(p.deviceLabel()))
}

// device returns the device of a key, or nil if that is none of the person's.
func (p *Person) device(tx *raftstore.Tx, cell *identity.Cell, key string) *Device {
	sealed, err := base64.RawURLEncoding.DecodeString(key)
	if err != nil {
		return nil
	}
	id, err := cell.Vault.Open(p.deviceLabel(), sealed)
	if err != nil {
		return nil
	}
	return deviceWith(tx, string(id))
}

func deviceWith(tx *raftstore.Tx, id string) *Device {
	stored, _ := devices.Get(tx, raftstore.Text(id)) // any fault but a missing row is kept by the transaction
	return cmp.Or(stored, &Device{Id: id, Guesses: &Guesses{}})
}

// strangers returns the count of all logins with no device key. No key is made with its id.
func strangers(tx *raftstore.Tx) *Device { return deviceWith(tx, "strangers") }

// CreateDeviceKey implements cellwardv1.SeatServiceServer.
func (s SeatService) CreateDeviceKey(
	ctx context.Context, req *cellwardv1.CreateDeviceKeyRequest,
) (*cellwardv1.DeviceKey, error) {
	call, cell := rpc.From(ctx), s.Cell()
	shown := &cellwardv1.DeviceKey{Person: cmp.Or(rpc.Name(req.Person), call.Caller())}
	if !call.InPerson() || shown.Person != call.Caller() && !call.Governs() {
		return nil, rpc.ErrNotConfirmed
	}
	keep := func(tx *raftstore.Tx) (string, error) {
		p, err := findMember(tx, shown.Person)
		if err != nil {
			return "", err
		}
		return "", record.AppendBy(tx, cell, call.Who(), "person.device-key", p.ref(), record.Subject{})
	}
	return rpc.DoAndShow(ctx, s.Store, keep, func(tx *raftstore.Tx, _ string) (*cellwardv1.DeviceKey, error) {
		p, err := findMember(tx, shown.Person)
		if err != nil {
			return nil, err
		}
		if !p.takesCode() {
			return nil, rpc.Conflict("%s is %s, and has no code that would log them in", p.Name, p.shownStatus())
		}
		shown.DeviceKey = p.sharedDeviceKey(cell)
		return shown, nil
	})
}
