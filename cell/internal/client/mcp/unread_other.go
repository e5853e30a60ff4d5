//go:build !linux

package mcp

import "os"

// hasUnread would report whether the other end of a pipe has yet to read it, but only Linux tells the writer.
func hasUnread(*os.File) bool { return false }
