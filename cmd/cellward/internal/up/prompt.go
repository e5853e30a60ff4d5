package up

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/cli"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/local"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// A prompter takes lines from standard input to one cell.
type prompter struct {
	cell *local.Cell
	out  *command.Printer
	// following has, by their ids and their holds', the asks whose journeys are being printed.
	// Each has a channel that is sent to when the ask waits, and closed when it has ended.
	following sync.Map
}

// prompt takes asks from standard input until it ends.
func prompt(ctx context.Context, c *local.Cell, out *command.Printer) {
	signal.Ignore(syscall.SIGTTIN) // in the background, a read fails rather than stop every goroutine
	p, in := &prompter{cell: c, out: out}, bufio.NewReader(out.Cmd.InOrStdin())
	interactive := terminal.IsTerminal(out.Cmd.InOrStdin()) && !out.JSON
	for {
		if interactive {
			fmt.Fprint(out.Cmd.OutOrStdout(), c.Name+"> ")
		}
		line, err := in.ReadString('\n')
		if text := strings.TrimSpace(line); text != "" {
			// An ask that is parked or held gives the prompt back, and its reply is printed when it comes.
			free := make(chan struct{})
			release := sync.OnceFunc(func() { close(free) })
			go func() {
				defer release()
				p.report(ctx, p.take(ctx, text, release))
			}()
			<-free
		}
		if err != nil {
			return
		}
	}
}

func (p *prompter) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(p.out.Cmd.ErrOrStderr(), terminal.Printable(command.Explain(err)))
	}
}

// ownerSession returns a session with the seat that up keeps, which is renewed while it runs.
func ownerSession(c *local.Cell, out *command.Printer) (cli.Session, error) {
	seat, err := os.ReadFile(c.SeatFile())
	if err != nil {
		return cli.Session{}, fmt.Errorf("read the seat: %w", err)
	}
	return cli.ConnectAsOwner(c.URLs(), string(seat), out)
}

func (p *prompter) take(ctx context.Context, text string, release func()) error {
	if !utf8.ValidString(text) {
		return errors.New("that line is not UTF-8; check the terminal's encoding")
	}
	s, err := ownerSession(p.cell, p.out)
	if err != nil {
		return err
	}
	defer s.Close()
	if d, ok := readDecision(text); ok {
		h, err := s.GetHold(ctx, &cellwardv1.GetHoldRequest{Id: d.id})
		if err == nil {
			return p.decide(ctx, s, d, h)
		} else if status.Code(err) != codes.NotFound || d.unmistakable() {
			return err
		}
	}
	a, err := s.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: text})
	if err != nil {
		return err
	}
	journey := p.out.Cmd.OutOrStdout()
	if p.out.JSON {
		journey = io.Discard
	}
	waits := make(chan struct{}, 1)
	ids := []string{a.Id}
	p.following.Store(a.Id, waits)
	defer close(waits)
	p.report(ctx, s.FollowAsk(ctx, a, journey, func(a *cellwardv1.Ask) {
		if a.HoldId != "" { // which may be that of a step, and so of another ask
			ids = append(ids, a.HoldId)
			p.following.Store(a.HoldId, waits)
		}
		select {
		case waits <- struct{}{}:
		default:
		}
		release()
	}))
	for _, id := range ids {
		p.following.Delete(id)
	}
	return nil
}

// decide gives a hold a Yes or a Cancel. If its ask was made at this prompt, the
// journey tells what came of that, and the prompt waits for it.
func (p *prompter) decide(ctx context.Context, s cli.Session, d decision, h *cellwardv1.Hold) (err error) {
	followed, ok := p.following.Load(h.AskId)
	if !ok {
		followed, ok = p.following.Load(h.Id)
	}
	if !ok && !d.yes {
		return s.CancelAndPrint(ctx, h.Id, "")
	}
	waits, _ := followed.(chan struct{})
	select {
	case <-waits: // that was for this hold
	default:
	}
	if d.yes {
		h, err = s.Confirm(ctx, h.Id, d.code)
	} else {
		h, err = s.CancelHold(ctx, &cellwardv1.CancelHoldRequest{Id: h.Id})
	}
	if err != nil {
		return err
	} else if !ok || h.Status == cli.HoldOpen {
		return s.SayHold(ctx, h)
	}
	select {
	case <-waits:
	case <-time.After(promptPatience):
	}
	return nil
}

// A decision is a line that may be a Yes or a Cancel.
type decision struct {
	yes      bool
	id, code string
}

// The printed command works too, as it is pasted.
var decisionLine = regexp.MustCompile(
	`^(?:cellward )?(?:yes ([a-z0-9]+)(?: (?:--code[ =])?(\d[\d -]*|code))?|cancel ([a-z0-9]+))\.?$`)

func readDecision(line string) (decision, bool) {
	m := decisionLine.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(line), " ")))
	if m == nil {
		return decision{}, false
	}
	// The CODE of a pasted command is no guess at one.
	return decision{yes: m[1] != "", id: m[1] + m[3], code: strings.TrimPrefix(m[2], "code")}, true
}

// unmistakable reports whether a line that names no hold has a mistyped id, and
// is not words such as "cancel everything".
func (d decision) unmistakable() bool {
	return len(d.id) >= 20 // an id has 24
}
