package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newPerson() *cobra.Command {
	ls := talks(&cobra.Command{Use: "ls", Short: "List the people", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		people, err := s.people(ctx)
		if err != nil {
			return err
		}
		return s.result(&cellwardv1.ListPeopleResponse{People: people}, func(w io.Writer) {
			rows := [][]string{{"PERSON", "ROLE", "SCOPE", "STATUS"}}
			for _, p := range people {
				status := p.Status
				if p.LockedUntil != nil {
					status += ", no new login until " + localTime(p.LockedUntil)
				}
				rows = append(rows, []string{p.Name, p.Role, p.Scope, status})
			}
			table(w, rows)
		})
	})
	master := holding(&cobra.Command{Use: "master NAME", Short: "Make a person a master, which is grave", Args: takes("a person's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		p, err := s.DeclareMaster(ctx, &cellwardv1.DeclareMasterRequest{Name: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, p, "%s is a master.", p.Name)
	})
	revoke := holding(&cobra.Command{Use: "revoke NAME", Short: "Take a person out of the cell; for a master this is grave", Args: takes("a person's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		p, err := s.RevokePerson(ctx, &cellwardv1.RevokePersonRequest{Name: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, p, "%s is revoked, with their seats and tokens.", p.Name)
	})
	leave := talks(&cobra.Command{Use: "leave", Short: "Take yourself out of the cell, at once", Args: takes()}, func(ctx context.Context, s session, _ []string) error {
		p, err := s.Leave(ctx, &cellwardv1.LeaveRequest{})
		if err != nil {
			return err
		}
		return s.say(p, "%s has left the cell, and this seat has ended.", p.Name)
	})
	return newGroup("person", "List people, make masters, revoke and leave", ls, master, revoke, leave)
}

func (s session) people(ctx context.Context) ([]*cellwardv1.Person, error) {
	return every(func(token string) (*cellwardv1.ListPeopleResponse, error) {
		return s.ListPeople(ctx, &cellwardv1.ListPeopleRequest{PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListPeopleResponse).GetPeople)
}
