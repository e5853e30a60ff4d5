package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// prompt takes asks from standard input until it ends.
func prompt(ctx context.Context, c *local.Cell, out *printer) {
	signal.Ignore(syscall.SIGTTIN) // in the background, a read fails rather than stop every goroutine
	in := bufio.NewReader(out.cmd.InOrStdin())
	interactive := isTerminal(out.cmd.InOrStdin()) && !out.json
	for {
		if interactive {
			fmt.Fprint(out.cmd.OutOrStdout(), c.Name+"> ")
		}
		line, err := in.ReadString('\n')
		if text := strings.TrimSpace(line); text != "" {
			// A parked ask gives the prompt back, and its reply is printed when it comes.
			free := make(chan struct{})
			release := sync.OnceFunc(func() { close(free) })
			go func() {
				defer release()
				if err := promptAsk(ctx, c, text, out, release); err != nil && ctx.Err() == nil {
					fmt.Fprintln(out.cmd.ErrOrStderr(), printable(explain(err)))
				}
			}()
			<-free
		}
		if err != nil {
			return
		}
	}
}

func promptAsk(ctx context.Context, c *local.Cell, text string, out *printer, parked func()) error {
	if !utf8.ValidString(text) {
		return errors.New("that line is not UTF-8; check the terminal's encoding")
	}
	seat, err := os.ReadFile(c.SeatFile()) // it is renewed while up runs
	if err != nil {
		return fmt.Errorf("read the seat: %w", err)
	}
	door, err := dial(savedCell{URLs: c.URLs()}, string(seat))
	if err != nil {
		return err
	}
	defer door.Close()
	a, err := door.CreateAsk(ctx, &cellwardv1.CreateAskRequest{Text: text})
	if err != nil {
		return err
	}
	journey := out.cmd.OutOrStdout()
	if out.json {
		journey = io.Discard
	}
	a, err = follow(ctx, door, a, journey, func(words string) {
		if strings.HasPrefix(words, "parked") {
			parked()
		}
	})
	return errors.Join(printReply(out, a), outcome(a, err))
}
