package shelf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/ask"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/cell/internal/manifest"
	"github.com/cellward/cellward/raftstore"
)

const theServer = `(?:the )?(?:MCP )?server:? (\S+)`

func (s *Service) phrases() []ask.Phrase {
	byName := func(deed *hold.Deed[named]) func(*raftstore.Tx, *ask.Ask, []string) error {
		return func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return deed.Ask(tx, a, named{rpc.Name(ask.Unquote(m[0]))})
		}
	}
	return []ask.Phrase{{
		Say: "toolkeeper, add the MCP server at https://docs.example/mcp as docs",
		Does: "Puts a server on the shelf: a URL is consequential, and a command grave. " +
			"“with env NAME” gives a command a variable, and “at $NAME” takes a URL from one.",
		To: ask.Toolkeeper, Governing: true, Opens: "add",
		Parse: ask.Pattern(
			`add (?:the |an? )?(?:MCP )?server (?:(?:named |called )?([\w-]+) )?at:? (.+?)(?:,? with env ([\w, ]+?))?(?:,? (?:as|named|called) ([\w-]+))?`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			spec, err := readServer(m[1])
			if err != nil {
				return err
			}
			spec.Name, spec.Env = cmp.Or(m[0], m[3]), slices.DeleteFunc(strings.Fields(strings.ReplaceAll(m[2], ",", " ")),
				func(given string) bool { return given == "and" })
			if spec, err = checked(spec); err != nil {
				return err
			}
			return s.add.Ask(tx, a, spec)
		},
	}, {
		Say: "toolkeeper, retire server docs", Does: "Takes a server's tools out of use. It holds for a Yes.",
		To: ask.Toolkeeper, Governing: true, Opens: "retire", Parse: ask.Pattern(`retire ` + theServer), Do: byName(s.retire),
	}, {
		Say: "toolkeeper, restore server docs", Does: "Brings a retired server back. It holds as adding it did.",
		To: ask.Toolkeeper, Governing: true, Opens: "restore",
		Parse: ask.Pattern(`restore ` + theServer), Do: byName(s.restore),
	}, {
		Say: "toolkeeper, make docs/search routine", Does: "Gives a tool a class. Lowering it is grave.",
		To: ask.Toolkeeper, Governing: true, Opens: "make",
		Parse: ask.Pattern(`make (?:the tool )?(\S+/\S+) (routine|consequential|grave)`),
		Do: func(tx *raftstore.Tx, a *ask.Ask, m []string) error {
			return s.class.Ask(tx, a, grant{ask.Unquote(m[0]), strings.ToLower(m[1])})
		},
	}, {
		Say: "toolkeeper, what is on the shelf?", Does: "Lists the servers, each with its rung and its tools.",
		To: ask.Toolkeeper, Opens: "what show list",
		Parse: ask.Pattern(`what(?: is|'s) on the shelf|(?:show|list)(?: me)? the shelf`), Do: s.sayShelf,
	}}
}

// readServer reads a URL, the $NAME of a variable that has one, or a command line.
func readServer(text string) (spec manifest.Server, err error) {
	if inner := ask.Unquote(text); inner != text && !strings.Contains(inner, text[:1]) {
		text = inner // the quotes were around the whole, and not its first and last words
	}
	if name, ok := strings.CutPrefix(text, "$"); ok && !strings.Contains(name, " ") {
		return manifest.Server{URLEnv: strings.Trim(name, "{}")}, nil
	}
	if address := strings.Trim(text, "<>"); strings.Contains(address, "://") && !strings.Contains(address, " ") {
		return manifest.Server{URL: address}, nil
	}
	spec.Command, err = splitCommand(text)
	return spec, err
}

func (s *Service) sayShelf(tx *raftstore.Tx, a *ask.Ask, _ []string) error {
	var lines []string
	for server := range Servers(tx) {
		var names []string
		spec := server.Spec()
		for t := range server.tools(tx) {
			if !t.Withdrawn {
				names = append(names, t.Name+" ("+ClassOf(spec, t.Name)+")")
			}
		}
		lines = append(lines,
			fmt.Sprintf("- %s is %s: %s", server.Name, server.Rung, cmp.Or(strings.Join(names, ", "), "no tools")))
	}
	return s.Asks.Answer(tx, a,
		cmp.Or(strings.Join(lines, "\n"), "The shelf is empty. Say “toolkeeper, add the MCP server at COMMAND or URL”."))
}
