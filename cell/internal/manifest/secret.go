package manifest

import (
	"regexp"
	"strings"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	longRun      = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	knownSecret  = regexp.MustCompile(`\b(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_[0-9]|xox[a-z]-|A[KS]IA[A-Z0-9]{16}|AIza)`)
)

// looksSecret reports whether text starts as a well-known key does, or has a long run that no one would choose as a word.
func looksSecret(text string) bool {
	for _, run := range longRun.FindAllString(text, -1) {
		if strings.ContainsAny(strings.TrimRight(run, "0123456789"), "0123456789") || len(run) >= 32 || run[0] <= '9' {
			return true
		}
	}
	return knownSecret.MatchString(text)
}

// shown is a key as an error may repeat it. In {Authorization:Bearer abc}, for want of a space, the key is all of it.
func shown(key string) string {
	if at := strings.IndexAny(key, ":="); at >= 0 && at < len(key)-1 {
		key = key[:at+1] + "…"
	}
	if len(key) > 64 || looksSecret(key) || strings.Contains(key, "\n") {
		return "…"
	}
	return key
}
