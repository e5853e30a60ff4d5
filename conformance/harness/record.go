package harness

import (
	"crypto/sha256"
	"fmt"
)

// HexHash returns the SHA-256 of some words, as a fact has it.
func HexHash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
