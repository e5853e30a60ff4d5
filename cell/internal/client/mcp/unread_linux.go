package mcp

import (
	"os"

	"golang.org/x/sys/unix"
)

// hasUnread reports whether the other end of a pipe has yet to read what was written to it.
func hasUnread(pipe *os.File) (unread bool) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) { // A pipe that is closed has nothing.
		n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		unread = n > 0
	})
	return unread
}
