package secrets

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// This file finds the secrets that people write where only a variable's name may be kept.

var (
	longRun     = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	knownPrefix = regexp.MustCompile(
		`\b(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_[0-9]|xox[a-z]-|A[KS]IA[A-Z0-9]{16}|AIza)`)
	knownKey = regexp.MustCompile(knownPrefix.String() + `[\w-]{20,}`)
)

// LooksSecret reports whether text starts as a well-known key does, or has a long run that no one would choose as a
// word.
func LooksSecret(text string) bool {
	for _, run := range longRun.FindAllString(text, -1) {
		if strings.ContainsAny(strings.TrimRight(run, "0123456789"), "0123456789") || len(run) >= 32 || run[0] <= '9' {
			return true
		}
	}
	return knownPrefix.MatchString(text)
}

var (
	// These read the text itself, since a secret may be what keeps a URL from parsing.
	password = regexp.MustCompile(`://[^\s/?#:@\[]*:(\S*)@`)
	port     = regexp.MustCompile(`^\d*[/?#]`)
	// The services whose URLs are known to have their secret in the path.
	secretPath = regexp.MustCompile(`(?i)://(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([^\s?#]+)`)

	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	keyWord   = regexp.MustCompile(`(?:key|token|secret|password|passwd|credentials?|signature)\d*$` +
		`|^(?:auth|authorization|bearer|code|jwt|pass|pat|pw|pwd|sas|sig)$`)
)

// NamesKey reports whether a parameter's name is like api_key, accessToken or X-Amz-Signature.
func NamesKey(name string) bool {
	name = strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}"))
	words := strings.FieldsFunc(name, among("_-.[] "))
	return slices.ContainsFunc(words, keyWord.MatchString)
}

func among(set string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// URLSecrets returns the password and the keys that a URL has in it.
func URLSecrets(address string) (secrets []string) {
	if m := password.FindStringSubmatch(address); m != nil && !port.MatchString(m[1]) {
		secrets = append(secrets, m[1])
	}
	if m := secretPath.FindStringSubmatch(address); m != nil {
		secrets = append(secrets, m[1])
	}
	secrets = append(secrets, knownKey.FindAllString(address, -1)...)
	if at := strings.IndexAny(address, "?#"); at >= 0 {
		for pair := range strings.FieldsFuncSeq(address[at:], among("?#&;")) {
			name, value, hasName := strings.Cut(pair, "=")
			if !hasName {
				name, value = "", pair
			}
			if NamesKey(unescaped(name)) || LooksSecret(unescaped(value)) {
				secrets = append(secrets, value)
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// URLHasSecret reports whether a URL is unfit to store. In one for HTTP, a user with no
// password may itself be a token.
func URLHasSecret(address string) bool {
	u, err := url.Parse(strings.TrimSpace(address))
	hasUser := err == nil && u.User != nil && (u.Scheme == "http" || u.Scheme == "https")
	return hasUser || len(URLSecrets(address)) > 0
}

var variableUse = regexp.MustCompile(`\$\{?[A-Za-z_]\w*\}?`)

// HasSecret reports whether a command line has a well-known kind of key in it, a URL with a secret, or a
// word like a password after a name like --api-key. A variable that a shell would expand is none.
func HasSecret(line string) bool {
	line = variableUse.ReplaceAllString(line, "")
	words := strings.FieldsFunc(line, among(" \t\r\n\"'="))
	for i := 1; i < len(words); i++ {
		name := words[i-1][strings.LastIndexAny(words[i-1], "-_")+1:]
		if NamesKey(name) && likePassword.MatchString(words[i]) && strings.ContainsAny(words[i], "0123456789") {
			return true
		}
	}
	return WordsHaveSecret(line)
}

// likePassword matches what is too long for a setting, and is no flag, path, URL or package.
var likePassword = regexp.MustCompile(`^[A-Za-z0-9][\w+.-]{11,}$`)

// WordsHaveSecret is HasSecret for words that no shell will see.
func WordsHaveSecret(text string) bool {
	words := strings.FieldsFunc(text, among(" \t\r\n\u00a0\"'`<>“”‘’"))
	return knownKey.MatchString(text) || slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(word, "://") && URLHasSecret(word)
	})
}

// Redact returns a URL without its secrets.
func Redact(address string) string {
	for _, secret := range URLSecrets(address) {
		address = strings.ReplaceAll(address, secret, "[redacted]")
	}
	return address
}
