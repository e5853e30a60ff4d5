package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// lifeCommands are those that seat an agent, withdraw it and test it.
func lifeCommands() []*cobra.Command {
	act := func(verb, short string, door func(ctx context.Context, s session, name string) (*cellwardv1.Hold, error)) *cobra.Command {
		return holding(&cobra.Command{Use: verb + " NAME", Short: short, Args: takes("an agent's name")}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
			return door(ctx, s, args[0])
		})
	}
	var to string
	promote := act("promote", "Seat a candidate that has been judged, or move the standing version", func(ctx context.Context, s session, name string) (*cellwardv1.Hold, error) {
		return s.PromoteBody(ctx, &cellwardv1.PromoteBodyRequest{Name: name, Scope: to})
	})
	promote.Flags().StringVar(&to, "to", "", "the level, such as f:ops (default: where it stands now, or else the universe)")
	return []*cobra.Command{
		promote,
		act("rest", "Have an agent take no asks until it is restored", func(ctx context.Context, s session, name string) (*cellwardv1.Hold, error) {
			return s.RestBody(ctx, &cellwardv1.RestBodyRequest{Name: name})
		}),
		act("decommission", "Take an agent out of the crew", func(ctx context.Context, s session, name string) (*cellwardv1.Hold, error) {
			return s.DecommissionBody(ctx, &cellwardv1.DecommissionBodyRequest{Name: name})
		}),
		act("restore", "Seat a rested or decommissioned agent again", func(ctx context.Context, s session, name string) (*cellwardv1.Hold, error) {
			return s.RestoreBody(ctx, &cellwardv1.RestoreBodyRequest{Name: name})
		}),
		newBodyReturn(), newBodyVersions(), newBodyHarness(),
	}
}

func newBodyReturn() *cobra.Command {
	return holding(&cobra.Command{
		Use: "return NAME VERSION", Short: "Seat a version that has stood before", Args: takes("an agent's name", "a version"),
	}, func(ctx context.Context, s session, args []string) (*cellwardv1.Hold, error) {
		n, err := strconv.ParseUint(strings.TrimPrefix(args[1], "v"), 10, 32)
		if err != nil {
			return nil, usagef("the version is a number, as `%s` lists them; %q is not",
				s.where.command("body", "versions", args[0]), args[1])
		}
		return s.ReturnBody(ctx, &cellwardv1.ReturnBodyRequest{Name: args[0], Version: uint32(n)})
	})
}

func newBodyVersions() *cobra.Command {
	return talks(&cobra.Command{Use: "versions NAME", Short: "List the versions of an agent's template", Args: takes("an agent's name")}, func(ctx context.Context, s session, args []string) error {
		versions, err := every(func(token string) (*cellwardv1.ListVersionsResponse, error) {
			return s.ListVersions(ctx, &cellwardv1.ListVersionsRequest{Name: args[0], PageToken: token})
		}, (*cellwardv1.ListVersionsResponse).GetVersions)
		if err != nil {
			return err
		}
		return s.result(&cellwardv1.ListVersionsResponse{Versions: versions}, func(w io.Writer) {
			rows := [][]string{{"VERSION", "SEAT", "CUT", "BY", "TOOLS"}}
			for _, v := range versions {
				seat := "never stood"
				if v.Stands {
					seat = "stands"
				} else if v.Stood {
					seat = "stood"
				}
				rows = append(rows, []string{strconv.Itoa(int(v.Version)), seat, localTime(v.At), v.By, shorten(strings.Join(v.Template.Tools, ", "), 60)})
			}
			table(w, rows)
		})
	})
}

func newBodyHarness() *cobra.Command {
	return talks(&cobra.Command{
		Use: "harness NAME", Short: "Try a seated agent on its golden cases, and fail unless it passes", Args: takes("an agent's name"),
	}, func(ctx context.Context, s session, args []string) error {
		e, err := s.RunHarness(ctx, &cellwardv1.RunHarnessRequest{Name: args[0]})
		if err == nil {
			e, err = s.awaitExperiment(ctx, e)
		}
		if err != nil {
			return err
		}
		if err := s.result(e, func(w io.Writer) { printExperiment(w, e) }); err != nil || len(e.Verdicts) > 0 && e.Verdicts[0].Verdict == "pass" {
			return err
		}
		return fmt.Errorf("%s did not pass its harness", e.Body)
	})
}
