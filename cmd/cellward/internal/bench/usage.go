package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// These read Linux's /proc, and give zero elsewhere.

// statField returns a number of /proc/PID/stat, counted from one as in proc(5).
func statField(pid, field int) int64 {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// the name, which is second, may have spaces
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < field-2 {
		return 0
	}
	n, _ := strconv.ParseInt(fields[field-3], 10, 64)
	return n
}

// cpuTime returns the user and system time that some processes have had.
func cpuTime(pids []int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, pid := range pids {
		total += time.Duration(statField(pid, 14)+statField(pid, 15)) * tick
	}
	return total
}

func (c *cell) pids() (pids []int) {
	for _, n := range c.Nodes {
		pids = append(pids, n.PID())
	}
	return pids
}

// residentMiB returns the most memory that one of a cell's nodes has now.
func (c *cell) residentMiB() (most float64) {
	for _, pid := range c.pids() {
		most = max(most, float64(statField(pid, 24)*int64(os.Getpagesize()))/(1<<20))
	}
	return most
}
