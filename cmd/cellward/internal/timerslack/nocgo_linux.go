//go:build !cgo

package timerslack

import "syscall"

const nanoseconds = 500_000

// A refusal costs only speed.
func init() {
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, nanoseconds, 0)
}
