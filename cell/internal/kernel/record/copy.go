package record

import (
	"context"
	"crypto/rand"

	"google.golang.org/grpc"

	"github.com/cellward/cellward/cell/internal/kernel/cluster"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/raftstore"
)

// Copies records each backup and export before any of it leaves the cell. Any node
// may serve one, and only the leader can write its fact.
type Copies struct {
	UnimplementedCopyServiceServer
	Store   *raftstore.Store
	Self    *identity.Keeper
	Forward *cluster.Forwarder
}

// Begin commits the fact that ctx's caller takes a copy. It returns once this node
// has that fact, and so all that was acknowledged before the call.
func (c *Copies) Begin(ctx context.Context, kind string, subject map[string]string) error {
	req := &RecordCopyRequest{Key: rand.Text(), Who: rpc.From(ctx).Who(), Kind: kind, Subject: subject}
	var recorded *RecordCopyResponse
	err := c.Forward.AtLeader(ctx, func(ctx context.Context) (err error) {
		recorded, err = c.record(ctx, req)
		return err
	}, func(ctx context.Context, leader grpc.ClientConnInterface) (err error) {
		recorded, err = NewCopyServiceClient(leader).RecordCopy(ctx, req)
		return err
	})
	if err != nil {
		return err
	}
	return Await(ctx, c.Store, recorded.Size)
}

// RecordCopy implements CopyServiceServer.
func (c *Copies) RecordCopy(ctx context.Context, req *RecordCopyRequest) (recorded *RecordCopyResponse, err error) {
	err = c.Forward.Here(ctx, func(ctx context.Context) (err error) {
		recorded, err = c.record(ctx, req)
		return err
	})
	return recorded, err
}

func (c *Copies) record(ctx context.Context, req *RecordCopyRequest) (*RecordCopyResponse, error) {
	subject := Subject{}
	for name, value := range req.Subject {
		subject[name] = value
	}
	call := rpc.Call{Key: req.Key, Digest: []byte(Hash(req.Kind))}
	recorded := &RecordCopyResponse{}
	err := c.Store.Update(ctx, func(tx *raftstore.Tx) error {
		_, err := call.Once(tx, func() (string, error) {
			return "", Did(tx, c.Self.Cell(), req.Who, req.Kind, "cell", subject)
		})
		recorded.Size = Size(tx)
		return err
	})
	return recorded, err
}
