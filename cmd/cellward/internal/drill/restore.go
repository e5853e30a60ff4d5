package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/relay"
	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// A restoration is one cell on its way through a backup, its loss and a restore.
type restoration struct {
	*setup
	Rollback
	cell *cell
	rng  *rand.Rand

	file   string   // the backup
	before *pb.Cell // as it described itself then
	open   []openCall
}

// restore backs up a loaded cell, lets it work on, deletes every node's directory, and follows the manual.
func restore(ctx context.Context, s *setup, rng *rand.Rand) error {
	r := &restoration{setup: s, cell: pick(rng, s.cells), rng: rng, file: filepath.Join(s.dir, "cell.backup")}
	r.Cell = r.cell.Name
	steps := []func(context.Context) error{r.openCalls, r.backUp, r.workOn, r.lose, r.rebuild, r.reconnect, r.resolveCalls}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// backUp takes the backup behind a cut seam, so that it has asks that the peer has yet to answer, and a timer that
// stands.
func (r *restoration) backUp(ctx context.Context) error {
	if err := r.holdSeam(ctx, relay.Cut, 0); err != nil {
		return err
	}
	cut := r.now()
	outbound := func(a *Ask) bool { return a.From == r.Cell && a.To != r.Cell && a.ID != "" && !a.StopSent }
	if err := r.awaitAsk(ctx, "asks to wait for the peer", cut, outbound); err != nil {
		return err
	}
	r.setTimer(ctx, 1, r.cell, r.cell)
	r.before = describe(ctx, r.cell.nodes)
	r.Facts = r.cell.follower.read()

	r.BackupBegan = r.now()
	if err := r.cell.Run(ctx, "backup", r.file); err != nil {
		return err
	}
	r.BackupEnded = r.now()
	r.say("cell %s is backed up, with asks on their way to its peer", r.Cell)
	if err := r.holdSeam(ctx, good, 0); err != nil {
		return err
	}
	answered := func(a *Ask) bool { return outbound(a) && a.Acknowledged < r.BackupBegan && a.Status == replied }
	return r.awaitAsk(ctx, "the peer to answer an ask that the backup has as unanswered", cut, answered)
}

// workOn has the cell do each kind of thing that the restore will undo.
func (r *restoration) workOn(ctx context.Context) error {
	if err := r.decideCalls(ctx); err != nil {
		return err
	}
	return r.awaitHealth(ctx)
}

// lose kills the cell and deletes its directories. The clients give up once the peer has asks that wait for it.
func (r *restoration) lose(ctx context.Context) error {
	r.say("SIGKILL to every node of cell %s, whose directories are deleted", r.Cell)
	for _, n := range r.cell.nodes {
		n.Signal(syscall.SIGKILL)
	}
	for _, n := range r.cell.nodes {
		<-n.Exited()
		if err := os.RemoveAll(n.Dir); err != nil {
			return err
		}
	}
	m := r.mark(LeaderLost, r.cell)
	inbound := func(a *Ask) bool { return a.From != r.Cell && a.To == r.Cell && a.ID != "" }
	err := r.awaitAsk(ctx, "the peer to take an ask for the lost cell", m.At, inbound)
	r.load.finish(ctx, 0)
	r.Abandoned = r.now()
	r.rollback = &r.Rollback
	return err
}

// rebuild restores one node, and has the others join it from empty directories.
func (r *restoration) rebuild(ctx context.Context) error {
	first := pick(r.rng, r.cell.nodes)
	r.say("restoring the backup on %s", first)
	err := r.cell.Run(ctx, "restore", r.file, "--dir", first.Dir, "--secret-file", r.cell.SecretFile())
	if err != nil {
		return err
	}
	for _, n := range slices.Insert(r.cell.others(first), 0, first) {
		if err := n.Start(); err != nil {
			return err
		}
		if err := r.awaitReady(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// reconnect wants the old seat to have ended, and the same cell in a later epoch.
// The clients begin again with a new seat.
func (r *restoration) reconnect(ctx context.Context) error {
	attempt, cancel := context.WithTimeout(ctx, r.stepTimeout)
	defer cancel()
	getCell := func(ctx context.Context, door *node) (*pb.Cell, error) {
		return door.GetCell(ctx, &pb.GetCellRequest{})
	}
	if _, err := retry(attempt, r.cell, getCell); status.Code(err) != codes.Unauthenticated {
		return fmt.Errorf("a seat from before the restore was answered %v, and should have ended", status.Code(err))
	}
	seat, err := r.cell.Login(attempt)
	if err != nil {
		return err
	}
	r.cell.Seat = seat
	if err := r.connect(ctx, r.cell); err != nil {
		return err
	}
	after, err := retry(attempt, r.cell, getCell)
	if err != nil {
		return err
	}
	if after.Did != r.before.GetDid() || after.Epoch <= r.before.GetEpoch() {
		return fmt.Errorf("the cell was %s in epoch %d, and is %s in epoch %d",
			r.before.GetDid(), r.before.GetEpoch(), after.Did, after.Epoch)
	}
	r.say("cell %s has its old DID in epoch %d, and the old seat has ended", r.Cell, after.Epoch)
	r.load.start(ctx, fork(r.rng))
	return r.awaitVoters(ctx, r.cell.nodes[0])
}
