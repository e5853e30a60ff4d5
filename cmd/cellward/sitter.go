package main

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

const owner = "owner"

// A sitter is whom a token says that it seats. Nothing here is verified, so it
// only ever chooses words and file names.
type sitter struct {
	name   string
	script bool
}

func readSitter(token string) sitter {
	parts := strings.Split(strings.TrimSpace(token), ".")
	if len(parts) < 3 {
		return sitter{}
	}
	var claims struct {
		ID      string `json:"id"`
		Subject string `json:"sub"`
	}
	if text, err := base64.RawURLEncoding.DecodeString(parts[1]); err != nil || json.Unmarshal(text, &claims) != nil {
		return sitter{}
	}
	return sitter{claims.Subject, strings.Contains(claims.ID, "-token-")}
}

// personName returns a name as the cell would spell it.
func personName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }
