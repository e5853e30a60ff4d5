// Package secrets finds the secrets that the cell knows only by the name of an
// environment variable, and checks such names and the URLs beside them.
package secrets

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	fileBytes = 64 << 10
	urlBytes  = 2048
)

// Secret returns the value of a variable on this node or, if that is not set,
// the contents of the file that NAME_FILE names.
func Secret(name string) (string, error) {
	// Whoever can name a variable can have it sent to a server of their own, and
	// CELLWARD_SECRET_FILE is how a node is told where the cell's own secret is.
	if slices.Contains([]string{"CELLWARD_SECRET", "CELLWARD_SEAT"}, name) {
		return "", fmt.Errorf("%s is the cell's own, and is never given out", name)
	}
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, nil
	}
	path := os.Getenv(name + "_FILE")
	if path == "" {
		return "", fmt.Errorf("neither %s nor %[1]s_FILE is set", name)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read %s_FILE: %w", name, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), fileBytes+1))
	value := strings.TrimSpace(string(text))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s_FILE: %w", name, err)
	case value == "" || len(text) > fileBytes:
		return "", fmt.Errorf("the file that %s_FILE names is empty, or past %d KiB", name, fileBytes>>10)
	}
	return value, nil
}

var namePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// CheckName returns an error unless name can be a variable's. It does not repeat the
// name, which may be a secret given by mistake.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return errors.New("give the name of an environment variable, such as MY_TOKEN, and not its value")
	}
	return nil
}

// CheckURL returns an error unless text is an HTTP URL that is fit to store.
func CheckURL(text string) error {
	switch u, err := url.Parse(text); {
	case URLHasSecret(text):
		return errors.New(SecretInURL("url_env"))
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(text) > urlBytes:
		return fmt.Errorf("the URL must begin with http:// or https:// and name a host, in at most %d bytes", urlBytes)
	}
	return nil
}

// SecretInURL says why a URL is refused, and which key takes the name of its variable.
func SecretInURL(key string) string {
	return "the URL has a user or password, or a key, which would be stored in clear: " +
		"put the URL in an environment variable of the nodes, and give that variable's name as " + key
}
