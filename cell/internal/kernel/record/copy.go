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
	store    *raftstore.Store
	identity *identity.Loader
	cluster  *cluster.Client
}

// NewCopies returns the Copies of a node.
func NewCopies(store *raftstore.Store, loader *identity.Loader, nodes *cluster.Client) *Copies {
	return &Copies{store: store, identity: loader, cluster: nodes}
}

// Begin commits the fact that ctx's caller takes a copy. It returns a size of the record that has that
// fact, and so all that was acknowledged before the call, once this node has as much.
func (c *Copies) Begin(ctx context.Context, kind string, subject map[string]string) (size uint64, err error) {
	req := &RecordCopyRequest{Key: rand.Text(), Who: rpc.From(ctx).Who(), Kind: kind, Subject: subject}
	var recorded *RecordCopyResponse
	err = c.cluster.AtLeader(ctx, func(ctx context.Context) (err error) {
		recorded, err = c.record(ctx, req)
		return err
	}, func(ctx context.Context, leader grpc.ClientConnInterface) (err error) {
		recorded, err = NewCopyServiceClient(leader).RecordCopy(ctx, req)
		return err
	})
	if err != nil {
		return 0, err
	}
	return recorded.Size, Await(ctx, c.store, recorded.Size)
}

// RecordCopy implements CopyServiceServer.
func (c *Copies) RecordCopy(ctx context.Context, req *RecordCopyRequest) (recorded *RecordCopyResponse, err error) {
	err = c.cluster.Here(ctx, func(ctx context.Context) (err error) {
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
	ctx = rpc.With(ctx, &rpc.Call{Key: req.Key, Digest: []byte(Hash(req.Kind))})
	keep := func(tx *raftstore.Tx) (string, error) {
		return "", AppendBy(tx, c.identity.Cell(), req.Who, req.Kind, "cell", subject)
	}
	return rpc.DoAndShow(ctx, c.store, keep, func(tx *raftstore.Tx, _ string) (*RecordCopyResponse, error) {
		if req.Kind == exported {
			wishes.Put(tx, &Wish{Size: Size(tx)})
		}
		return &RecordCopyResponse{Size: Size(tx)}, nil
	})
}
