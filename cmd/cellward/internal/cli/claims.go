package cli

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

const owner = "owner"

// claims are what a token says of whom it seats. Nothing here is verified, so it
// only ever chooses words and file names.
type claims struct {
	name   string
	script bool
}

func readClaims(token string) claims {
	parts := strings.Split(strings.TrimSpace(token), ".")
	if len(parts) < 3 {
		return claims{}
	}
	var said struct {
		ID      string `json:"id"`
		Subject string `json:"sub"`
	}
	if text, err := base64.RawURLEncoding.DecodeString(parts[1]); err != nil || json.Unmarshal(text, &said) != nil {
		return claims{}
	}
	return claims{said.Subject, strings.Contains(said.ID, "-token-")}
}

// personName returns a name as the cell would spell it.
func personName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }
