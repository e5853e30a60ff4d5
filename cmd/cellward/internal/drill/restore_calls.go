package drill

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/cellward/cellward/proto/cellward/v1"
)

// atBackup stands in a Scenario for the point of a call whose hold is open when a backup is taken.
const atBackup = "backup"

// backupScenarios say what a person does with such a hold after the backup, if anything, and then after the restore.
var backupScenarios = []Scenario{
	{Point: atBackup, Decision: sayYes, Resolution: sayRan},
	{Point: atBackup, Decision: sayCancel, Resolution: sayNotRun},
	{Point: atBackup, Resolution: sayRetry},
}

// An openCall is a call, and its ask as it was when the backup was taken.
type openCall struct {
	*callClient
	ask *pb.Ask
}

// openCalls sees one call through, and leaves one open for each of backupScenarios.
func (r *restoration) openCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.stepTimeout)
	defer cancel()
	if err := r.newCallClient(r.cell, 1, Scenario{Decision: sayYes}).complete(ctx); err != nil {
		return err
	}
	for i, scenario := range backupScenarios {
		cl := r.newCallClient(r.cell, 2+i, scenario)
		a, err := cl.file(ctx)
		for err == nil && a.Status != onHold {
			a, err = cl.reread(ctx, a)
		}
		if err != nil {
			return fmt.Errorf("wait for %s to hold: %w", cl.words, err)
		}
		cl.note(func(c *Call) { c.AnswersAtFault = len(c.Answers[0]) })
		r.open = append(r.open, openCall{cl, a})
	}
	r.say("cell %s has made one held call, and %d more wait for a Yes", r.Cell, len(r.open))
	return nil
}

// decideCalls decides the open holds that are to be decided, and makes one more call, which the backup lacks.
func (r *restoration) decideCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.stepTimeout)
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
		call.note(func(c *Call) { c.Holds = append(c.Holds, ListedHold{h.Id, h.Status, h.Digest}) })
	}
	late := r.newCallClient(r.cell, 2+len(r.open), Scenario{Decision: sayYes})
	late.note(func(c *Call) { c.Undone = true })
	return late.complete(ctx)
}

// resolveCalls wants each hold that was open in the backup to refuse a plain Yes, and then resolves it.
func (r *restoration) resolveCalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.stepTimeout)
	defer cancel()
	for _, call := range r.open {
		_, err := retry(ctx, r.cell, func(ctx context.Context, door *node) (*pb.Hold, error) {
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
