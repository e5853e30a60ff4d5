// Package cli has the commands that speak to a cell as its client, a file for each noun.
package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/gateway/client"
)

// patience is short, since a door waits out an election by itself and a person is waiting.
const patience = 3 * time.Second

// whereFlags say which cell a command talks to, and as whom.
type whereFlags struct {
	url, cell, seatFile, caFile string
}

func newWhereFlags(cmd *cobra.Command) *whereFlags {
	w := &whereFlags{}
	f := cmd.Flags()
	f.StringVar(&w.url, "url", "", "the cell's doors, with commas between (or CELLWARD_URL)")
	f.StringVar(&w.cell, "cell", "", "a cell that up or login saved, by name")
	f.StringVar(&w.seatFile, "seat-file", "", "the file with the seat's token (or the token in CELLWARD_SEAT)")
	f.StringVar(&w.caFile, "ca-file", "", "a private authority's certificate, for https")
	return w
}

// resolve fills in what the flags and the environment leave open from what was
// saved. A saved seat is offered only to the doors that it was saved with.
func (w *whereFlags) resolve() (SavedCell, error) {
	given := SavedCell{SeatFile: w.seatFile, CAFile: w.caFile, URLs: command.SplitList(w.url)}
	if given.URLs == nil && w.cell == "" {
		given.URLs = command.SplitList(os.Getenv("CELLWARD_URL"))
	}
	s, err := loadSaved()
	if err != nil && (given.URLs == nil || given.SeatFile == "") {
		return given, err
	}
	var names []string
	for _, c := range s.Cells {
		names = append(names, c.Name)
		if c.hasAll(given.URLs) && (w.cell == "" || w.cell == c.Name) {
			if given.URLs != nil {
				c.URLs = given.URLs
			}
			c.SeatFile, c.CAFile = cmp.Or(given.SeatFile, c.SeatFile), cmp.Or(given.CAFile, c.CAFile)
			return c, nil
		}
	}
	switch {
	case given.URLs != nil:
	case w.cell != "":
		return given, fmt.Errorf("no cell named %q was saved (saved: %s); give --url",
			w.cell, cmp.Or(strings.Join(names, ", "), "none"))
	default:
		given.URLs = []string{"http://" + command.DefaultHTTP}
	}
	return given, nil
}

// again returns the flags that would take another command to the same cell, and
// if asked, to the same seat. Each has a space before it.
func (w *whereFlags) again(sameSeat bool) string {
	var flags strings.Builder
	for _, flag := range [][2]string{{"cell", w.cell}, {"url", w.url}, {"ca-file", w.caFile}, {"seat-file", w.seatFile}} {
		name, value := flag[0], flag[1]
		if value == "" || name == "seat-file" && !sameSeat {
			continue
		}
		fmt.Fprintf(&flags, " --%s %s", name, terminal.ShellWord(terminal.Printable(value)))
	}
	return flags.String()
}

// command returns a command line that can be pasted, and that reaches the same cell with the same seat.
func (w *whereFlags) command(args ...string) string {
	return terminal.Pasteable(args...) + w.again(true)
}

// commandForAnother is command for someone who has a seat of their own, or needs none.
func (w *whereFlags) commandForAnother(args ...string) string {
	return terminal.Pasteable(args...) + w.again(false)
}

// connect returns a session with the caller's seat.
func (w *whereFlags) connect(out *command.Printer) (Session, error) {
	where, err := w.resolve()
	if err != nil {
		return Session{}, err
	}
	seat := os.Getenv("CELLWARD_SEAT")
	if w.seatFile != "" || seat == "" && where.SeatFile != "" {
		b, err := os.ReadFile(where.SeatFile)
		if err != nil {
			return Session{}, fmt.Errorf("read the seat: %w; get one with `cellward up` or `cellward login`", err)
		}
		seat = string(b)
	}
	if strings.TrimSpace(seat) == "" {
		return Session{}, errors.New("not seated: start a cell with `cellward up`, run `cellward login`, or give --seat-file")
	}
	c, err := dial(where, seat)
	return Session{c, out, w, readClaims(seat)}, err
}

// dialAs returns a client of the same cell, with another seat.
func (w *whereFlags) dialAs(seat string) (*client.Client, error) {
	where, err := w.resolve()
	if err != nil {
		return nil, err
	}
	return dial(where, seat)
}

func dial(where SavedCell, seat string) (*client.Client, error) {
	cfg := client.Config{URLs: where.URLs, Seat: seat, Patience: patience}
	if where.CAFile != "" {
		pem, err := os.ReadFile(where.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read --ca-file: %w", err)
		}
		cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if !cfg.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", where.CAFile)
		}
	}
	return client.New(cfg)
}

// A Session is what a command that talks to a cell works with.
type Session struct {
	*client.Client
	*command.Printer
	where  *whereFlags
	claims claims
}

// ConnectAsOwner returns a session with an owner's seat, whatever the flags and the environment say.
func ConnectAsOwner(urls []string, seat string, out *command.Printer) (Session, error) {
	c, err := dial(SavedCell{URLs: urls}, seat)
	return Session{c, out, &whereFlags{}, claims{name: owner}}, err
}

// withSession gives a command the flags that find a cell, and has it run work there.
func withSession(cmd *cobra.Command, work func(ctx context.Context, s Session, args []string) error) *cobra.Command {
	where, out := newWhereFlags(cmd), command.NewPrinter(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := where.connect(out)
		if err != nil {
			return err
		}
		defer s.Close()
		return work(cmd.Context(), s, args)
	}
	return cmd
}
