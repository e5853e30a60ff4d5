package drill

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// atBackup stands in a Trial for the point of a call whose hold is open when a backup is taken.
const atBackup = "backup"

// backupTrials say what a person does with such a hold after the backup, if anything, and then after the restore.
var backupTrials = []Trial{
	{Point: atBackup, Decision: sayYes, Resolution: sayRan},
	{Point: atBackup, Decision: sayCancel, Resolution: sayNotRun},
	{Point: atBackup, Resolution: sayRetry},
}

// An openCall is a call, and its ask as it was when the backup was taken.
type openCall struct {
	*payer
	ask *pb.Ask
}

// openCalls sees one call through, and leaves one open for each of backupTrials.
func (r *restoration) openCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	if err := r.newPayer(r.cell, 1, Trial{Decision: sayYes}).seeThrough(ctx); err != nil {
		return err
	}
	for i, trial := range backupTrials {
		p := r.newPayer(r.cell, 2+i, trial)
		a, err := p.file(ctx)
		for err == nil && a.Status != onHold {
			a, err = p.reread(ctx, a.Id)
		}
		if err != nil {
			return fmt.Errorf("wait for %s to hold: %w", p.words, err)
		}
		p.note(func(c *Call) { c.AnswersAtFault = len(c.Answers[0]) })
		r.open = append(r.open, openCall{p, a})
	}
	r.say("cell %s has made one held call, and %d more wait for a Yes", r.Cell, len(r.open))
	return nil
}

// decideCalls decides the open holds that are to be decided, and makes one more call, which the backup lacks.
func (r *restoration) decideCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	for _, call := range r.open {
		if call.Decision != "" {
			if err := call.finish(ctx, call.ask); err != nil {
				return err
			}
			continue
		}
		h, err := call.readHold(ctx, call.ask.HoldId)
		if err != nil {
			return err
		}
		call.note(func(c *Call) { c.Holds = append(c.Holds, Listed{h.Id, h.Status, h.Digest}) })
	}
	late := r.newPayer(r.cell, 2+len(r.open), Trial{Decision: sayYes})
	late.note(func(c *Call) { c.Undone = true })
	return late.seeThrough(ctx)
}

// resolveCalls wants each hold that was open in the backup to refuse a plain Yes, and then resolves it.
func (r *restoration) resolveCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	for _, call := range r.open {
		_, err := persist(ctx, r.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
			return door.ConfirmHold(ctx, &pb.ConfirmHoldRequest{Id: call.ask.HoldId})
		})
		if code := status.Code(err); code != codes.FailedPrecondition {
			return fmt.Errorf("%s was open in the backup, and a plain Yes for it was answered %v", call.words, code)
		}
		if err := call.finish(ctx, call.ask); err != nil {
			return fmt.Errorf("%s: %w", call.words, err)
		}
	}
	return nil
}
