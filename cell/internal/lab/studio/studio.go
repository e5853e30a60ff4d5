// Package studio takes an agent from a draft on the bench, through an experiment
// beside the version that stands, to a seat. Each of the two steps holds for a Yes.
package studio

import (
	"log/slog"

	"github.com/cellward/cellward/cell/internal/agent/body"
	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/lab/play"
	"github.com/cellward/cellward/cell/internal/work/intent"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// A Studio is the drafts and experiments of a cell, and their doors.
type Studio struct {
	cellwardv1.UnimplementedStudioServiceServer
	store      *raftstore.Store
	desk       *ask.Desk
	people     hold.People
	log        *slog.Logger
	crew       *body.Crew
	worlds     *play.Host
	intentions *intent.Keeper

	cutting     *hold.Deed[cut]
	seating     *hold.Deed[seating]
	withdrawing *hold.Deed[withdrawal]
}

// New defines the Studio's acts, teaches the desk their phrases, and gives the staff their posts.
func New(il *hold.Interlock, crew *body.Crew, worlds *play.Host, intentions *intent.Keeper) *Studio {
	s := &Studio{store: il.Store, desk: il.Desk, people: il.People, log: il.Log, crew: crew, worlds: worlds, intentions: intentions}
	s.cutting, s.seating, s.withdrawing = s.cutDeed().In(il), s.seatDeed().In(il), s.withdrawDeed().In(il)
	crew.Posts, crew.StandIn = s.posts(), standIn
	s.desk.Learn(s.phrases()...)
	return s
}
