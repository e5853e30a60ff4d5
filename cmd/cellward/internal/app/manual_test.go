package app

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(filepath.Join(repo, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if anchor != "" && (pages[target] == nil || !slices.Contains(pages[target].anchors, anchor)) {
				t.Errorf("%s links to %s, and %s has no such heading", path, link, target)
			}
		}
		if filepath.Dir(path) == "docs" && !slices.Contains(pages["README.md"].links, path) {
			t.Errorf("the README does not link to %s", path)
		}
	}
}

var (
	quotedWords = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	commandLine = regexp.MustCompile(`(?:^|[|&] |-- |\bexec \S+ |\./cmd/)cellward ((?:\S\|\S|[^|&>])*)`)
	commandWord = regexp.MustCompile(`^[a-z][a-z|-]*$`)
	flagWord    = regexp.MustCompile(`(?:^|[ \[|])(--?[a-z][a-z-]*)`)
)

// commandsIn returns the commands that a line such as "peer ls|rm NAME [--yes]" stands for.
// Its error is for a command or a flag that does not exist.
func commandsIn(parent *cobra.Command, line string) (commands []*cobra.Command, err error) {
	line, _, _ = strings.Cut(line, " -- ")
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !parent.HasSubCommands() || !commandWord.MatchString(word) {
		for _, m := range flagWord.FindAllStringSubmatch(line, -1) {
			if m[1] != "--help" && !slices.Contains(flagsOf(parent), m[1]) {
				return nil, fmt.Errorf("%s has no flag %s", parent.CommandPath(), m[1])
			}
		}
		return []*cobra.Command{parent}, nil
	}
	for name := range strings.SplitSeq(word, "|") {
		i := slices.IndexFunc(parent.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no command %s", parent.CommandPath(), name)
		}
		below, err := commandsIn(parent.Commands()[i], rest)
		if err != nil {
			return nil, err
		}
		commands = append(commands, below...)
	}
	return commands, nil
}

func flagsOf(cmd *cobra.Command) (names []string) {
	add := func(f *pflag.Flag) { names = append(names, "--"+f.Name, "-"+f.Shorthand) }
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return names
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	root := newRoot("")
	root.InitDefaultCompletionCmd()
	var everyFlag []string
	walk(root, func(cmd *cobra.Command) { everyFlag = append(everyFlag, flagsOf(cmd)...) })

	for path, p := range manual(t) {
		lines := slices.Clone(p.spans)
		for _, s := range p.steps() {
			lines = append(lines, s.line)
		}
		for _, line := range lines {
			plain := quotedWords.ReplaceAllString(line, "WORDS")
			// The name of the program may be left out. Such words may be a phrase, unless they have a flag or a choice.
			first, _, _ := strings.Cut(plain, " ")
			if named, _ := commandsIn(root, first); len(named) == 1 && named[0] != root {
				if _, err := commandsIn(root, plain); err == nil || strings.Contains(plain, "--") || strings.Contains(plain, "|") {
					plain = "cellward " + plain
				}
			}
			for _, m := range commandLine.FindAllStringSubmatch(plain, -1) {
				if _, err := commandsIn(root, m[1]); err != nil {
					t.Errorf("%s has `%s`, but %v", path, line, err)
				}
			}
			// The benchmark beside other systems has flags of its own.
			if strings.HasPrefix(first, "--") && !slices.Contains(everyFlag, first) && path != "docs/performance.md" {
				t.Errorf("%s has `%s`, but no command has that flag", path, line)
			}
		}
	}
}

func TestACommandThatDoesNotExistIsNoticed(t *testing.T) {
	for line, want := range map[string]string{
		"peer ls|sever":            "cellward peer has no command sever",
		"ask [--no-wiat] WORDS":    "cellward ask has no flag --no-wiat",
		"apply -g F":               "cellward apply has no flag -g",
		"resolve ID --ran|--maybe": "cellward resolve has no flag --maybe",
		"server add -- npx -y":     "<nil>",
	} {
		if _, err := commandsIn(newRoot(""), line); fmt.Sprint(err) != want {
			t.Errorf("%s gives %v; want %s", line, err, want)
		}
	}
}

func TestTheManualsManifestsLoad(t *testing.T) {
	found := 0
	for path, p := range manual(t) {
		for _, b := range p.blocks {
			// The Studio's is a draft, which its guide puts on the bench.
			if b.language != "yaml" || path == "docs/studio.md" {
				continue
			}
			found++
			text := strings.ReplaceAll(b.text, "z6Mk…", "z6MkuQiP4JmAcKJNGZrRfsaAGhubabdTW1GmQTQMkrfdjUGV")
			if _, _, err := command.ReadManifest(path, strings.NewReader(text)); err != nil {
				t.Error(err)
			}
		}
	}
	if found < 2 {
		t.Errorf("only %d were found", found)
	}
}
