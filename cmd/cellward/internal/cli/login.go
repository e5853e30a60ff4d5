package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewLogin returns `cellward login`.
func NewLogin() *cobra.Command {
	var person, code, key, secretFile string
	var browser bool
	cmd := &cobra.Command{
		Use:   "login [--browser] | NAME [--code C] | --secret-file FILE",
		Short: "Take a seat, and save it for later commands",
		Long: `Take a seat for up to 24 hours: in a browser, with the company's provider or a passkey; by
name, with an authenticator's code; or an owner's, by proving the cell's secret, which is not
sent. The seat is written to --seat-file, or else among your settings, and it and its cell
become the default. A device key is kept too, so that a stranger's wrong codes cannot lock
this machine out.`,
		Args: cobra.MaximumNArgs(1),
	}
	where, out := newWhereFlags(cmd), command.NewPrinter(cmd)
	f := cmd.Flags()
	f.BoolVar(&browser, "browser", false, "sign in on the page, as a terminal does if given no name")
	f.StringVar(&person, "person", "", "the person's name, in place of NAME")
	f.StringVar(&code, "code", "", "their authenticator's code; a terminal is asked for it")
	f.StringVar(&key, "device-key", "", "a key from 'person device-key', for a new machine while logins are locked")
	f.StringVar(&secretFile, "secret-file", "", "the cell's secret")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := personName(cmp.Or(strings.Join(args, ""), person))
		otherwise := name+code+key+secretFile != ""
		browser = browser || !otherwise && terminal.IsTerminal(cmd.InOrStdin())
		switch {
		case browser && otherwise:
			return command.Usagef("--browser takes no name, code, key or secret: the page says who you are")
		case person != "" && personName(person) != name:
			return command.Usagef("login is given two names, %s and %s", name, person)
		case secretFile == "" && name == "" && !browser:
			return command.Usagef("login needs a person's name, or --secret-file, or --browser")
		case secretFile != "" && (code != "" || cmp.Or(name, owner) != owner):
			return command.Usagef("--secret-file seats the owner, with no code; give it or a person's code, and not both")
		}
		name = cmp.Or(name, owner)
		if err := checkSeatFile(where.seatFile, name); err != nil && !browser {
			return err
		}
		at, err := where.resolve()
		if err != nil {
			return err
		}
		var seat *cellwardv1.IssuedSeat
		switch {
		case browser:
			seat, err = loginInBrowser(cmd, at)
		case secretFile != "":
			seat, err = loginAsOwner(cmd.Context(), at, secretFile)
		default:
			seat, err = loginAsPerson(cmd, at, name, code, cmp.Or(key, deviceKey(at, name)))
		}
		if err != nil {
			return err
		}
		if browser {
			name = seat.Person
			if err := checkSeatFile(where.seatFile, name); err != nil {
				return err
			}
		}
		at.SeatFile = where.seatFile
		if at, err = keepSeat(cmd.Context(), at, seat); err != nil {
			return err
		}
		if name != seat.Role {
			name += ", a " + seat.Role
		}
		return out.Say(seat, "Seated as %s of cell %s until %s. The seat is in %s.",
			name, at.Name, command.LocalTime(seat.ExpiresAt), at.SeatFile)
	}
	return cmd
}

// checkSeatFile refuses a file that has another person's seat, before a code is spent.
func checkSeatFile(path, name string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no seat there to lose
	}
	seat, _ := os.ReadFile(path)
	if sitter := readClaims(string(seat)); sitter.name != "" && sitter.name != name {
		return fmt.Errorf("%s has the seat of %s; give another --seat-file, or none", path, sitter.name)
	}
	return nil
}

func loginAsPerson(cmd *cobra.Command, at SavedCell, name, code, key string) (*cellwardv1.IssuedSeat, error) {
	if code == "" && terminal.IsTerminal(cmd.InOrStdin()) {
		fmt.Fprintf(cmd.ErrOrStderr(), "The authenticator code of %s: ", terminal.OneLine(name))
		typed := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			typed <- line
		}()
		select {
		case code = <-typed:
		case <-cmd.Context().Done():
			return nil, errors.New("interrupted")
		}
	}
	if strings.TrimSpace(code) == "" {
		return nil, command.Usagef("login needs the authenticator's code: give --code")
	}
	c, err := dial(at, "")
	if err != nil {
		return nil, err
	}
	defer c.Close()
	seat, err := c.CreateSeat(cmd.Context(), &cellwardv1.CreateSeatRequest{Person: name, Code: code, DeviceKey: key})
	if status.Code(err) == codes.FailedPrecondition {
		err = errors.New("the code was taken, but the seat was lost on its way here; log in again with the next code")
	}
	return seat, err
}

func loginAsOwner(ctx context.Context, at SavedCell, secretFile string) (*cellwardv1.IssuedSeat, error) {
	secret, err := cell.ReadSecret(secretFile)
	if err != nil {
		return nil, err
	}
	c, err := dial(at, "")
	if err != nil {
		return nil, err
	}
	defer c.Close()
	seat, err := c.Login(ctx, secret)
	if status.Code(err) == codes.PermissionDenied {
		err = fmt.Errorf("%w: %s is not the secret of the cell at %s, "+
			"or this machine's clock is more than 5 minutes from the cell's", err, secretFile, at.URLs[0])
	}
	return seat, err
}

// keepSeat writes a seat to a file, keeps its device key, and saves its cell as the default.
func keepSeat(ctx context.Context, at SavedCell, issued *cellwardv1.IssuedSeat) (SavedCell, error) {
	seat := issued.Token
	c, err := dial(at, seat)
	if err != nil {
		return at, err
	}
	defer c.Close()
	described, err := c.GetCell(ctx, &cellwardv1.GetCellRequest{})
	if err != nil {
		return at, err
	}
	at.Name = described.Name
	if at.SeatFile == "" {
		// Cells of one name are told apart by their keys, and each person has a file of their own.
		name := filepath.Base(at.Name + "-" + described.Did[max(0, len(described.Did)-8):] +
			"-" + readClaims(seat).name + ".seat")
		if at.SeatFile, err = configPath(strings.ToLower(name)); err != nil {
			return at, err
		}
	}
	var errSeat, errCA error
	at.SeatFile, errSeat = filepath.Abs(at.SeatFile)
	if at.CAFile != "" {
		at.CAFile, errCA = filepath.Abs(at.CAFile)
	}
	if err := errors.Join(errSeat, errCA, atomicfile.WritePrivate(at.SeatFile, []byte(seat+"\n"))); err != nil {
		return at, err
	}
	if err := keepDeviceKey(at, described.Nodes, issued); err != nil {
		return at, err
	}
	return at, Save(at)
}
