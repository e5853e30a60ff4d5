package harness

import (
	"crypto/sha256"
	"fmt"
)

func HexHash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
