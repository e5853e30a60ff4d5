package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
)

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

func describeMachine() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // without it, the architecture will do
	if m := cpuModel.FindSubmatch(info); m != nil {
		model = string(m[1])
	}
	return fmt.Sprintf("%d cores (%s)", runtime.NumCPU(), model)
}

// Temporal's command names itself first, and its server after.
var versionNumber = regexp.MustCompile(`(?:.*Server)? v?(\d+\.\d+\.\d+[^\s,)]*)`)

func versionOf(ctx context.Context, sys system) (string, error) {
	cmd := exec.CommandContext(ctx, sys.version[0], sys.version[1:]...)
	cmd.Env = liteLLMOffline // and nothing else
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run %s, which conformance/peers/run installs: %w", sys.version[0], err)
	}
	if m := versionNumber.FindSubmatch(out); m != nil {
		return sys.name + " " + string(m[1]), nil
	}
	return sys.name + " " + strings.Fields(string(out))[1], nil
}

// cpu is the seconds that the machine's cores have spent: in all, on anyone's
// work, and on that of this process and its children that have ended.
type cpu struct{ all, busy, ours float64 }

func readCPU() (cpu, error) {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return cpu{}, err
	}
	var user, nice, system, idle, iowait, irq, softirq, steal float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f %f",
		&user, &nice, &system, &idle, &iowait, &irq, &softirq, &steal)
	const ticks = 100 // a second, in that file
	busy := user + nice + system + irq + softirq + steal
	c := cpu{all: (busy + idle + iowait) / ticks, busy: busy / ticks}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		err = errors.Join(err, syscall.Getrusage(who, &usage))
		c.ours += float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	return c, err
}

// othersSince returns the share of the cores that went to work other than ours.
func (c cpu) othersSince(before cpu) float64 {
	return max(0, (c.busy-before.busy)-(c.ours-before.ours)) / (c.all - before.all)
}

// checkDisk refuses a directory in memory, which /tmp often is. There fsync costs nothing.
func checkDisk(dir string) error {
	const tmpfs = 0x01021994
	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return fmt.Errorf("--dir %s: %w", dir, err)
	}
	if fs.Type == tmpfs {
		return fmt.Errorf("%s is in memory; give --dir a directory on a disk", dir)
	}
	return nil
}
