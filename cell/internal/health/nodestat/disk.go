package nodestat

import (
	"context"
	"fmt"
	"log/slog"
	"syscall"
	"time"
)

const measureEvery = 250 * time.Millisecond

// A Disk is the bytes of the file system that a node's directory is on. A nil Disk is one that is not known.
type Disk struct{ Used, Free uint64 }

// Low reports whether someone should make room: under 10% is free, or on a large disk under 10 GiB or 3%.
func (d *Disk) Low() bool {
	return d != nil && d.Free < max(min(d.size()/10, 10<<30), d.size()*3/100)
}

// Full reports whether what is left must be kept for finishing work: under 5% is free, and under 2 GiB.
func (d *Disk) Full() bool { return d != nil && d.Free < min(d.size()/20, 2<<30) }

func (d *Disk) size() uint64 { return d.Used + d.Free }

func (d *Disk) String() string {
	return fmt.Sprintf("%.0f%% full, with %d MiB free", 100*float64(d.Used)/float64(d.size()), d.Free>>20)
}

func diskSpace(dir string) (used, free uint64, err error) {
	var fs syscall.Statfs_t
	err = syscall.Statfs(dir, &fs)
	block := uint64(fs.Bsize)
	return (fs.Blocks - fs.Bfree) * block, fs.Bavail * block, err
}

// Disk returns this node's disk.
func (c *Collector) Disk() *Disk { return c.disk.Load() }

// loopDisk measures this node's disk until ctx ends, and logs when it fills or has room again.
func (c *Collector) loopDisk(ctx context.Context) error {
	for ticks := time.Tick(measureEvery); ; {
		if used, free, err := c.space(c.dir); err == nil { // a disk that fails stops the node at its next write
			now := &Disk{Used: used, Free: free}
			was := c.disk.Swap(now)
			logChange(c.Log.With("dir", c.dir), was, now)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func logChange(log *slog.Logger, was, now *Disk) {
	switch {
	case now.Full() && !was.Full():
		log.Error("the disk is almost full; make room, or the cell refuses new work", "disk", now.String())
	case now.Low() && !was.Low():
		log.Warn("the disk is nearly full; make room", "disk", now.String())
	case was.Low() && !now.Low():
		log.Info("the disk has room again", "disk", now.String())
	}
}

// NoRoom says why the cell should take no new work, or "". That is when a disk is full, and
// the cell would have no majority without the nodes whose disks are. It is for the leader.
func (c *Collector) NoRoom() string {
	own, reading := c.Disk(), c.Last()
	if reading == nil { // the others have yet to be asked
		return noRoom("the leader", own)
	}
	why, withRoom := "", 0
	for _, name := range reading.Up {
		disk := reading.Disks[name]
		if name == reading.leader {
			disk = own // which is fresher
		}
		if disk.Full() {
			why = noRoom("node "+name, disk)
		} else {
			withRoom++
		}
	}
	if 2*withRoom > len(reading.Up)+len(reading.Down) {
		return ""
	}
	return why
}

func noRoom(node string, disk *Disk) string {
	if !disk.Full() {
		return ""
	}
	return fmt.Sprintf("the cell takes no new work while the disk of %s is %s; make room there, or give it a larger disk",
		node, disk)
}
