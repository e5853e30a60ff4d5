package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/world"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/cmd/cellward/internal/worldcmd"
	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewWorld adds the commands that need a cell to those of the engine.
func NewWorld() *cobra.Command {
	cmd := worldcmd.New()
	cmd.AddCommand(newWorldStart(), newWorldLs(), newWorldShow(), newWorldPlay(), newWorldExport())
	return cmd
}

func newWorldStart() *cobra.Command {
	var (
		req           cellwardv1.StartWorldRequest
		seats         []string
		timeout, pace time.Duration
		noWait        bool
	)
	cmd := withSession(&cobra.Command{
		Use:   "start FILE",
		Short: "Start a world in a cell, with bodies, people or policies as its players",
		Long: `Start a world in a cell, and wait for its end unless a person is seated. A player is a body
such as scout or librarian@two, person:NAME, policy:first-valid or, by default, policy:random.`,
		Example: "  cellward world start race.json --scope f:ops/r:track --seat alice=scout --seat bob=person:owner",
		Args:    command.Takes("a world's file"),
	}, func(ctx context.Context, s Session, args []string) error {
		req.Seats = make(map[string]string)
		for _, seat := range seats {
			entity, player, ok := strings.Cut(seat, "=")
			entity = strings.TrimSpace(entity)
			if !ok || req.Seats[entity] != "" {
				return command.Usagef("give each entity one --seat, as ENTITY=PLAYER; %q is not that", seat)
			}
			req.Seats[entity], noWait = player, noWait || strings.Contains(strings.ToLower(player), "person:")
		}
		template, err := world.ReadTemplate(args[0])
		if err != nil {
			return err
		}
		if !utf8.Valid(template) {
			return fmt.Errorf("%s must be saved as UTF-8", args[0])
		}
		req.Template, req.Pace = string(template), durationpb.New(pace)
		if s.Cmd.Flags().Changed("turn-timeout") {
			req.TurnTimeout = durationpb.New(timeout)
		}
		w, err := s.StartWorld(ctx, &req)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.Cmd.ErrOrStderr(), "World %s has started. See it with `%s`, and end it early with `%s`.\n",
			w.Id, s.where.command("world", "show", w.Id), s.where.command("stop", w.Id))
		if noWait {
			return s.Say(w, "%s", w.Id)
		}
		for id := w.Id; w.Status == "running"; {
			w, err = s.GetWorld(ctx, &cellwardv1.GetWorldRequest{Id: id, Wait: durationpb.New(30 * time.Second)})
			if err != nil {
				return fmt.Errorf("lost sight of world %s, which goes on: %w", id, err)
			}
		}
		if err := s.Result(w, func(out io.Writer) { s.printWorld(out, w) }); err != nil || w.Status == "finished" {
			return err
		}
		return fmt.Errorf("the world has %s", w.Status)
	})
	f := cmd.Flags()
	f.StringVar(&req.Scope, "scope", "", "the room, or another level (default: the seat's own)")
	f.StringArrayVar(&seats, "seat", nil, "who plays an entity, as ENTITY=PLAYER; repeatable")
	f.Int64Var(&req.Seed, "seed", 0, "the seed of the world's dice")
	f.Uint32Var(&req.MaxRounds, "max-rounds", 0, "replace the template's max_rounds")
	f.DurationVar(&timeout, "turn-timeout", 0,
		"how long a turn waits before it passes (default 1m, or 1h if a person is seated)")
	f.DurationVar(&pace, "pace", 0, "the least time that a step takes, for those who watch")
	f.StringSliceVar(&req.Variables, "vars", nil,
		"the numbers to follow: names of the physics, or ENTITY.PROPERTY (default: the first few)")
	f.BoolVar(&noWait, "no-wait", false, "print the world's id once it has started")
	return cmd
}

func newWorldLs() *cobra.Command {
	req := cellwardv1.ListWorldsRequest{PageSize: largestPage}
	cmd := withSession(&cobra.Command{
		Use: "ls", Short: "List a cell's worlds, newest first", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		worlds, err := allPages(func(token string) (*cellwardv1.ListWorldsResponse, error) {
			req.PageToken = token
			return s.ListWorlds(ctx, &req)
		}, (*cellwardv1.ListWorldsResponse).GetWorlds)
		if err != nil {
			return err
		}
		return s.Result(&cellwardv1.ListWorldsResponse{Worlds: worlds}, func(out io.Writer) {
			if len(worlds) == 0 {
				fmt.Fprintf(out, "No worlds. Start one with `%s`.\n", s.where.command("world", "start", "FILE"))
				return
			}
			rows := [][]string{{"ID", "WORLD", "LEVEL", "STATUS", "ROUND", "WINNER"}}
			for _, w := range worlds {
				rows = append(rows, []string{
					w.Id, terminal.Shorten(w.Name, 40), w.Scope, w.Status, fmt.Sprint(w.Round), w.WinnerId,
				})
			}
			terminal.Table(out, rows)
		})
	})
	cmd.Flags().StringVar(&req.Scope, "scope", "", "only worlds within this scope")
	return cmd
}

func newWorldShow() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "show ID", Short: "Show a world in a cell, and whose turn it is", Args: command.Takes("a world's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		w, err := s.GetWorld(ctx, &cellwardv1.GetWorldRequest{Id: args[0]})
		if err != nil {
			return err
		}
		latest, err := s.ListFrames(ctx, &cellwardv1.ListFramesRequest{Id: w.Id, From: w.Steps, PageSize: 1})
		if err != nil {
			return err
		}
		return s.Result(w, func(out io.Writer) {
			s.printWorld(out, w)
			var rows [][]string
			for _, frame := range latest.Frames {
				for _, name := range w.Variables {
					if x, ok := frame.Values[name]; ok {
						rows = append(rows, []string{"", name, fmt.Sprintf("%.6g", x)})
					}
				}
			}
			terminal.Table(out, rows)
		})
	})
}

func (s Session) printWorld(out io.Writer, w *cellwardv1.World) {
	if w.Status == "finished" {
		fmt.Fprintln(out, terminal.OneLine(w.Summary))
	} else {
		fmt.Fprintln(out,
			terminal.OneLine(fmt.Sprintf("%s (seed %d) is %s, after round %d. %s",
				w.Name, w.Seed, w.Status, w.Round, w.Summary)))
	}
	if w.Passed > 0 {
		fmt.Fprintf(out, "Turns that passed on a late or invalid answer: %d. `%s` shows their asks.\n",
			w.Passed, s.where.command("tree"))
	}
	for _, turn := range w.Turns {
		whose := fmt.Sprintf("It is the turn of %s, played by %s, until %s: %s.",
			turn.Entity, turn.Player, command.LocalTime(turn.DueAt), strings.Join(turn.ValidActions, ", "))
		fmt.Fprintf(out, "%s `%s` has what it sees.\n", terminal.OneLine(whose), s.where.command("show", turn.AskId))
	}
}

func newWorldPlay() *cobra.Command {
	var req cellwardv1.PlayTurnRequest
	cmd := withSession(&cobra.Command{
		Use: "play ID ACTION", Short: "Play your turn in a world", Args: command.Takes("a world's id", "an action, or pass"),
		Example: `  cellward world play ID place --parameters '{"cell": 5}'`,
	}, func(ctx context.Context, s Session, args []string) error {
		req.Id, req.Action = args[0], args[1]
		w, err := s.PlayTurn(ctx, &req)
		if err != nil {
			return err
		}
		return s.Say(w, "Played. See what came of it with `%s`.", s.where.command("world", "show", w.Id))
	})
	cmd.Flags().StringVar(&req.Entity, "entity", "", "whose turn to play, if you have more than one due")
	cmd.Flags().StringVar(&req.Target, "target", "", "the entity that the action is aimed at")
	cmd.Flags().StringVar(&req.Parameters, "parameters", "", "the action's parameters, as a JSON object")
	return cmd
}

func newWorldExport() *cobra.Command {
	var file string
	cmd := withSession(&cobra.Command{
		Use: "export ID", Short: "Write the recording of a world that has ended, for replay",
		Args: command.Takes("a world's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		res, err := s.ExportWorld(ctx, &cellwardv1.ExportWorldRequest{Id: args[0]})
		if err != nil {
			return err
		}
		if file == "" {
			_, err := fmt.Fprintln(s.Cmd.OutOrStdout(), res.Recording)
			return err
		}
		if err := atomicfile.WritePrivate(file, []byte(res.Recording+"\n")); err != nil {
			return err
		}
		return s.Say(map[string]string{"file": file, "state_hash": res.StateHash},
			"`%s` plays it again, to the state hash %s.", terminal.Pasteable("world", "replay", file), res.StateHash)
	})
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to this file, and not to standard output")
	return cmd
}
