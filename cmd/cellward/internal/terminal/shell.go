package terminal

import (
	"regexp"
	"strings"
)

// Pasteable returns a command line that a shell reads as these arguments.
func Pasteable(args ...string) string {
	line := "cellward"
	for _, arg := range args {
		line += " " + ShellWord(Printable(arg))
	}
	return line
}

// plainWord is what a shell takes as it is.
var plainWord = regexp.MustCompile(`^[\w./:,@+-][\w./:,@=+-]*$`)

// ShellWord returns text as one word of a shell's command line.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
