package main

import (
	"fmt"
	"io"
	"net"
	"strings"
)

// gateFlag names the address of a drill that must stop a node at one exact step of
// a body's work. It is hidden, and is the one flag that the environment cannot set.
const gateFlag = "drill-gate"

// atGate returns a cell.Config.At that tells the drill of each such step, and goes
// on when the drill hangs up.
func atGate(address, node string) func(point string) {
	return func(point string) {
		if !strings.HasPrefix(point, "mind.") && !strings.HasPrefix(point, "tool.") {
			return
		}
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return // the drill is over
		}
		defer conn.Close()
		fmt.Fprintln(conn, node, point)
		_, _ = io.Copy(io.Discard, conn)
	}
}
