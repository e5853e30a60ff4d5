//go:build !linux

package local

import "syscall"

// ChildAttr keeps a terminal's Ctrl-C from a child, whose parent stops it in good order.
func ChildAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
