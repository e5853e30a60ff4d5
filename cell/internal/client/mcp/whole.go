package mcp

import (
	"encoding/json"
	"strings"
)

// whole returns a server's JSON fit to be passed on, or nil if that cannot be done.
// Secrets are looked for in one spelling of it, since JSON has many for each string.
func (l *Link) whole(raw []byte) []byte {
	if len(raw) > maxWhole {
		return nil
	}
	value, err := decode(string(raw))
	if err != nil {
		return nil
	}
	plain := string(encode(value))
	clean := l.secrets.redact(l.wire.redact(plain))
	switch {
	case clean == plain:
		return raw
	case json.Valid([]byte(clean)):
		return []byte(clean)
	}
	return nil
}

// Define returns MCP's object for a tool of which no more is known.
func Define(name, description string, schema []byte) []byte {
	definition := map[string]any{"name": name, "description": strings.ToValidUTF8(description, "")}
	definition["inputSchema"] = map[string]any{"type": "object"}
	if value, err := decode(string(schema)); err == nil && value != nil {
		definition["inputSchema"] = value
	}
	return encode(definition)
}
