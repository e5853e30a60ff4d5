package drill

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellward "github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/did/audit"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// rotate changes a cell's key, and then its secret.
func rotate(ctx context.Context, s *setup, c *cell, rng *rand.Rand) error {
	owner, second := c.masters[0], c.masters[1]
	before, err := second.GetCell(ctx, &pb.GetCellRequest{})
	if err != nil {
		return err
	}
	h, err := second.RotateKey(ctx, &pb.RotateKeyRequest{})
	if err != nil {
		return err
	}
	if err := c.agree(ctx, h, second, owner); err != nil {
		return err
	}
	s.say("cell %s has a new key", c.Name)
	if rng.IntN(2) == 0 { // otherwise the peer meets it amid what follows
		if err := s.awaitHealth(ctx); err != nil {
			return err
		}
	}
	old, err := cellward.ReadSecret(c.SecretFile())
	if err != nil {
		return err
	}
	if err := s.rotateSecret(ctx, c); err != nil {
		return err
	}
	if err := s.wantRefused(ctx, c, old); err != nil {
		return err
	}
	return s.wantExportFrom(ctx, second, did.DID(before.Did))
}

// rotateSecret kills the leader once either secret serves, and gives the others the new one while it is down.
func (s *setup) rotateSecret(ctx context.Context, c *cell) error {
	owner, second, next := c.masters[0], c.masters[1], did.NewSecret()
	h, err := owner.RotateSecret(ctx,
		&pb.RotateSecretRequest{Fingerprint: next.Fingerprint(), Recipient: next.Recipient()})
	if err != nil {
		return err
	}
	if err := c.agree(ctx, h, owner, second); err != nil {
		return err
	}
	s.say("either secret serves in cell %s", c.Name)
	have := func(want int) func() bool {
		return func() bool {
			r, _ := second.GetRotation(ctx, &pb.GetRotationRequest{})
			count := 0
			for _, n := range r.GetNodes() {
				if n.Knows && (want == 0 || n.Fingerprint == next.Fingerprint()) {
					count++
				}
			}
			return count == cmp.Or(want, nodesPerCell) && r.UnderWay == (want != nodesPerCell)
		}
	}
	if err := s.await(ctx, "every node to hear of the new secret", have(0)); err != nil {
		return err
	}
	leader, start, err := s.failLeader(ctx, c, killed)
	if err != nil {
		return err
	}
	if err := atomicfile.WritePrivate(c.SecretFile(), next.Text()); err != nil {
		return err
	}
	if err := s.await(ctx, "the other nodes to take the new secret", have(nodesPerCell-1)); err != nil {
		return err
	}
	s.say("the others have the new secret, and the rotation waits for %s", leader)
	if err := s.rejoin(ctx, leader, start); err != nil {
		return err
	}
	return s.await(ctx, "the rotation to end", have(nodesPerCell))
}

// wantRefused tries a secret at every door and every cluster port, and tries the seat that it gave.
func (s *setup) wantRefused(ctx context.Context, c *cell, old did.Secret) error {
	file := filepath.Join(s.dir, "old.secret")
	if err := os.WriteFile(file, old.Text(), 0o600); err != nil {
		return err
	}
	for _, n := range c.nodes {
		err := s.await(ctx, n.String()+" to refuse the old secret", func() bool {
			_, atDoor := n.Login(ctx, old)
			_, _, atPort := cellward.Init(ctx, n.Cluster, file)
			return status.Code(atDoor) == codes.PermissionDenied && errors.Is(atPort, cellward.ErrWrongSecret)
		})
		if err != nil {
			return err
		}
	}
	if _, err := c.masters[0].GetCell(ctx, &pb.GetCellRequest{}); status.Code(err) != codes.Unauthenticated {
		return fmt.Errorf("the seat that the old secret gave was answered %v", status.Code(err))
	}
	s.say("every door and every cluster port refuses the old secret, and its seat has ended")
	return nil
}

func (s *setup) wantExportFrom(ctx context.Context, m *master, first did.DID) error {
	stream, err := m.ExportRecord(ctx, &pb.ExportRecordRequest{})
	var export bytes.Buffer
	for err == nil {
		var part *pb.ExportRecordResponse
		part, err = stream.Recv()
		export.Write(part.GetData())
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("export the record: %w", err)
	}
	report, err := audit.Verify(&export, first)
	if err != nil {
		return fmt.Errorf("verify the record from the first key: %w", err)
	}
	if report.DID == first {
		return errors.New("the export is signed by the old key")
	}
	s.say("one export of %d facts verifies across both keys", report.Facts)
	return nil
}
