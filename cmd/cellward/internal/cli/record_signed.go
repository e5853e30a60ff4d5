package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	"github.com/cellward/cellward/did/audit"
)

// A signer is a passkey whose Yeses an export has.
type signer struct {
	Person  string `json:"person"`
	Passkey string `json:"passkey"`
	Yeses   uint64 `json:"yeses"`
}

func signersOf(r audit.Report) []signer {
	all := []signer{}
	for by, yeses := range r.Signed {
		all = append(all, signer{by.Person, by.Passkey, yeses})
	}
	slices.SortFunc(all, func(a, b signer) int {
		return cmp.Or(cmp.Compare(a.Person, b.Person), cmp.Compare(a.Passkey, b.Passkey))
	})
	return all
}

func printSigners(w io.Writer, r audit.Report) {
	if len(r.Signed) == 0 {
		return
	}
	fmt.Fprintln(w, "These passkeys signed Yeses. Ask each person whether the id is theirs.")
	rows := [][]string{{"PERSON", "PASSKEY", "YESES"}}
	for _, s := range signersOf(r) {
		rows = append(rows, []string{s.Person, s.Passkey, fmt.Sprint(s.Yeses)})
	}
	terminal.Table(w, rows)
}
