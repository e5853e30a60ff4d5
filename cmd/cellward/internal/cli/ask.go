package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/gateway/client"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewAsk returns `cellward ask`.
func NewAsk() *cobra.Command {
	var (
		req        cellwardv1.CreateAskRequest
		noWait     bool
		timeout    time.Duration
		key        string
		schemaFile string
	)
	cmd := withSession(&cobra.Command{
		Use:   "ask WORDS…",
		Short: "Ask the cell, and print its reply",
		Long: "Ask the cell. The journey and any hold go to standard error as they happen, " +
			"and the reply to standard output:\non a terminal as it is written, " +
			"and to a pipe once it is whole.\n`cellward ask help` lists what can be said.",
		Example: `  cellward ask echo, hello
  cellward ask 'librarian@two, what is the weather?'`,
		Args: needsWords("ask", "echo, hello"),
	}, func(ctx context.Context, s Session, words []string) (err error) {
		if req.Text, err = joinWords(words); err != nil {
			return err
		}
		if schemaFile != "" {
			req.ReplySchema, err = readSchema(schemaFile, s.Cmd.InOrStdin())
			if err != nil {
				return err
			}
		}
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		if key != "" {
			ctx = client.WithKey(ctx, key)
		}
		a, err := s.CreateAsk(ctx, &req)
		if err != nil {
			return err
		}
		if noWait {
			return s.Say(a, "%s", a.Id)
		}
		return s.FollowAsk(ctx, a, s.Cmd.ErrOrStderr(), nil)
	})
	f := cmd.Flags()
	f.BoolVar(&noWait, "no-wait", false, "print the ask's id once it is durable, and do not wait for the reply")
	f.DurationVar(&timeout, "timeout", 0, "give up waiting after this long; the ask goes on")
	f.StringVar(&req.Kind, "kind", "", "thought, objective or intention, in place of what the cell reads from the words")
	f.StringVar(&req.Scope, "scope", "", "the level to ask at, such as f:ops")
	f.StringVar(&req.Parent, "parent", "", "the id of the ask that this one follows from")
	f.StringVar(&req.Session, "session", "", "the session that the ask belongs to")
	f.StringVar(&schemaFile, "reply-schema", "", "a JSON Schema that the reply must fit, or a file that has one")
	f.StringVar(&key, "idempotency-key", "",
		"makes the command safe to run again: the same key and words give the same ask")
	return cmd
}

// readSchema takes a JSON object, or the name of a file.
func readSchema(given string, stdin io.Reader) (*structpb.Value, error) {
	if strings.HasPrefix(strings.TrimSpace(given), "{") {
		return structpb.NewStringValue(given), nil
	}
	text, err := readText(given, stdin)
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("--reply-schema: %w", err)
	}
	return structpb.NewStringValue(text), nil
}

// needsWords accepts any arguments but none.
func needsWords(command, example string) cobra.PositionalArgs {
	return func(_ *cobra.Command, words []string) error {
		if len(words) == 0 {
			return fmt.Errorf("%s needs some words, as in `cellward %[1]s %s`", command, example)
		}
		return nil
	}
}

func joinWords(words []string) (string, error) {
	text := strings.Join(words, " ")
	if !utf8.ValidString(text) {
		return "", errors.New("the words are not UTF-8; check the terminal's encoding")
	}
	return text, nil
}

// printReply gives a pipe the reply's exact bytes, and a terminal what is safe to show.
func printReply(p *command.Printer, a *cellwardv1.Ask) error {
	return p.Result(a, func(w io.Writer) {
		switch {
		case a.Status != "replied":
		case terminal.IsTerminal(p.Cmd.OutOrStdout()):
			fmt.Fprintln(w, terminal.Printable(a.Reply))
		default:
			fmt.Fprintln(w, a.Reply)
		}
	})
}

// outcome is nil for an ask that was replied to. waitErr is why the wait for it ended early.
func (s Session) outcome(a *cellwardv1.Ask, waitErr error) error {
	switch code := status.Code(waitErr); {
	case code == codes.DeadlineExceeded, code == codes.Canceled:
		return fmt.Errorf("stopped waiting; the ask is %s and goes on: see `%s`, or end it with `%s`",
			a.Status, s.where.command("show", a.Id), s.where.command("stop", a.Id))
	case waitErr != nil:
		return fmt.Errorf("lost sight of ask %s: %w", a.Id, waitErr)
	case a.Status != "replied":
		return fmt.Errorf("%s: %s", a.Status, a.Reply)
	}
	return nil
}

// NewAsks returns `cellward asks`.
func NewAsks() *cobra.Command {
	var req cellwardv1.ListAsksRequest
	var limit uint
	cmd := withSession(&cobra.Command{
		Use: "asks", Short: "List asks, newest first", Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) (err error) {
		all := &cellwardv1.ListAsksResponse{}
		all.Asks, all.NextPageToken, err = firstPages(limit,
			func(size int32, token string) (*cellwardv1.ListAsksResponse, error) {
				req.PageSize, req.PageToken = size, token
				return s.ListAsks(ctx, &req)
			}, (*cellwardv1.ListAsksResponse).GetAsks)
		if err != nil {
			return err
		}
		defer mentionMore(s.Cmd, all.NextPageToken)
		return s.Result(all, func(w io.Writer) { printAsks(w, all.Asks) })
	})
	cmd.Flags().StringVar(&req.Status, "status", "", "only asks with this status, such as parked")
	cmd.Flags().StringVar(&req.Scope, "scope", "", "only asks within this scope")
	cmd.Flags().UintVar(&limit, "limit", 100, "list at most this many; 0 lists all")
	return cmd
}

func printAsks(w io.Writer, asks []*cellwardv1.Ask) {
	if len(asks) == 0 {
		fmt.Fprintln(w, "No asks.")
		return
	}
	rows := [][]string{{"ID", "ASKED", "BY", "STATUS", "TEXT"}}
	for _, a := range asks {
		rows = append(rows, []string{a.Id, command.LocalTime(a.AskedAt), a.AskedBy, a.Status, terminal.Shorten(a.Text, 56)})
	}
	terminal.Table(w, rows)
}

// NewStop returns `cellward stop`.
func NewStop() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "stop ID", Short: "Cancel an ask that has not ended", Args: command.Takes("an ask's id"),
	}, func(ctx context.Context, s Session, args []string) error {
		a, err := s.StopAsk(ctx, &cellwardv1.StopAskRequest{Id: args[0]})
		if err != nil {
			return err
		}
		return s.Say(a, "Ask %s is %s.", a.Id, a.Status)
	})
}
