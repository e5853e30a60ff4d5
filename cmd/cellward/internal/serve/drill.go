package serve

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/cellward/cellward/cmd/cellward/internal/drill"
)

// gateFlag names the address of a drill that must stop a node at one exact step of
// a body's work. It is hidden, so the environment cannot set it.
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

// stallFlag names the directory by which a drill makes a node's disk seem to hang. It is hidden too.
const stallFlag = "drill-stall"

// atStall returns a cell.Config.At that waits at a point while the drill has a file for it.
func atStall(dir, cell, node string) func(point string) {
	return func(point string) {
		for {
			if _, err := os.Stat(drill.StallFile(dir, cell, node, point)); err != nil {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}
