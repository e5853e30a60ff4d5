package local

import "syscall"

// ChildAttr keeps a terminal's Ctrl-C from a child, whose parent stops it in
// good order, and ends the child if the parent is killed.
func ChildAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
