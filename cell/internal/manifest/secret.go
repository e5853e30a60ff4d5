package manifest

import (
	"regexp"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
)

// shown is a key as an error may repeat it. In {Authorization:Bearer abc}, for want of a space, the key is all of it.
func shown(key string) string {
	if at := strings.IndexAny(key, ":="); at >= 0 && at < len(key)-1 {
		key = key[:at+1] + "…"
	}
	if len(key) > 64 || secrets.LooksSecret(key) || strings.Contains(key, "\n") {
		return "…"
	}
	return key
}
