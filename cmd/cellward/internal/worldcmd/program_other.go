//go:build !unix

package worldcmd

import "os/exec"

// killWithChildren leaves the default, which kills the shell alone.
func killWithChildren(*exec.Cmd) {}
