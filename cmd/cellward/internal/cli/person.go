package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewPerson returns `cellward person`.
func NewPerson() *cobra.Command {
	ls := withSession(&cobra.Command{
		Use: "ls", Short: "List the people", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		people, err := s.people(ctx)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListPeopleResponse{People: people}, func(w io.Writer) {
			rows := [][]string{{"PERSON", "ROLE", "SCOPE", "STATUS"}}
			for _, p := range people {
				status := p.Status
				if p.LockedUntil != nil {
					status += ", no login from a new device until " + command.LocalTime(p.LockedUntil)
				}
				if p.Issuer != "" {
					status += ", by the provider"
				}
				if len(p.Groups) > 0 {
					status += ", in " + strings.Join(p.Groups, " ")
				}
				rows = append(rows, []string{p.Name, p.Role, p.Scope, status})
			}
			terminal.Table(w, rows)
		})
	})
	master := holding(&cobra.Command{
		Use: "master NAME", Short: "Make a person a master, which is grave", Args: command.Takes("a person's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		p, err := s.DeclareMaster(ctx, &cellwardv1.DeclareMasterRequest{Name: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, p, "%s is a master.", p.Name)
	})
	revoke := holding(&cobra.Command{
		Use: "revoke NAME", Short: "Take a person out of the cell; for a master this is grave",
		Args: command.Takes("a person's name"),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		p, err := s.RevokePerson(ctx, &cellwardv1.RevokePersonRequest{Name: args[0]})
		if err != nil {
			return nil, err
		}
		return s.heldOr(ctx, p, "%s is revoked, with their seats and tokens.", p.Name)
	})
	leave := withSession(&cobra.Command{
		Use: "leave", Short: "Take yourself out of the cell, at once", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		p, err := s.Leave(ctx, &cellwardv1.LeaveRequest{})
		if err != nil {
			return err
		}
		return s.Say(p, "%s has left the cell, and this seat has ended.", p.Name)
	})
	return command.NewGroup("person", "List people, make masters, revoke, reinstate and leave",
		ls, master, revoke, newReinstate(), newDeviceKey(), leave)
}

func newReinstate() *cobra.Command {
	var all bool
	cmd := holding(&cobra.Command{
		Use:   "reinstate NAME…|--all",
		Short: "Let people back in, after a restore or a recovery",
		Long: `A restore or a recovery suspends everyone but the owner, since the cell has forgotten whom
it revoked after that point. Revoke those again, and reinstate the rest.`,
		Args: func(_ *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return errors.New("reinstate needs either some names or --all")
			}
			return nil
		},
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		names := command.SplitList(strings.Join(args, " "))
		return s.ReinstatePeople(ctx, &cellwardv1.ReinstatePeopleRequest{Names: names, All: all})
	})
	cmd.Flags().BoolVar(&all, "all", false, "everyone who is suspended")
	return cmd
}

func newDeviceKey() *cobra.Command {
	return withSession(&cobra.Command{
		Use:   "device-key [NAME]",
		Short: "Let a new device log in, while wrong codes have locked the name",
		Long:  "Print a key with which a new device can log in, though it still needs a code. Another's takes a master.",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, s Session, args []string) error {
		key, err := s.CreateDeviceKey(ctx, &cellwardv1.CreateDeviceKeyRequest{Person: strings.Join(args, "")})
		if err != nil {
			return err
		}
		login := s.where.commandForAnother("login", key.Person, "--device-key", key.DeviceKey)
		return s.Say(key, "On the new device, give the page this device key, or run:\n  %s", login)
	})
}

// suspended says who waits to be reinstated, or nothing if nobody does.
func (s Session) suspended(ctx context.Context) ([]string, error) {
	people, err := s.people(ctx)
	people = slices.DeleteFunc(people, func(p *cellwardv1.Person) bool { return p.Status != "suspended" })
	if len(people) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("Suspended since the cell was rebuilt: %d. See `%s`, then `%s`.",
		len(people), s.where.command("person", "ls"), s.where.command("person", "reinstate", "--all"))}, nil
}

func (s Session) people(ctx context.Context) ([]*cellwardv1.Person, error) {
	return allPages(func(token string) (*cellwardv1.ListPeopleResponse, error) {
		return s.ListPeople(ctx, &cellwardv1.ListPeopleRequest{PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListPeopleResponse).GetPeople)
}
