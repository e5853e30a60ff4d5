//go:build !linux && !darwin

package sandbox

import "os/exec"

// Available reports whether this system has a sandbox.
func Available() bool { return false }

func (Policy) command(string, []string, []string) (*exec.Cmd, error) { return nil, ErrNone }
