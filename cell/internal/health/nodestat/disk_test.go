package nodestat

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
)

func diskOf(gib, percent uint64) *Disk {
	size := gib << 30
	return &Disk{Used: size / 100 * percent, Free: size / 100 * (100 - percent)}
}

func TestADiskIsLowBeforeItIsFull(t *testing.T) {
	for _, c := range []struct {
		gib, percent uint64
		low, full    bool
	}{
		{1, 85, false, false}, {1, 92, true, false}, {1, 98, true, true}, {20, 98, true, true},
		{2000, 92, false, false}, {2000, 98, true, false}, {2000, 100, true, true},
	} {
		d := diskOf(c.gib, c.percent)
		var log bytes.Buffer
		logChange(slog.New(slog.NewTextHandler(&log, nil)), nil, d)
		if d.Low() != c.low || d.Full() != c.full || strings.Contains(log.String(), d.String()) != c.low {
			t.Errorf("%d GiB, %s: low is %t, full is %t, and the log has %q", c.gib, d, d.Low(), d.Full(), &log)
		}
	}
	if used, free, err := diskSpace(t.TempDir()); err != nil || used+free == 0 {
		t.Errorf("a real disk has %d used and %d free: %v", used, free, err)
	}
}

func TestACellTakesWorkWhileAMajorityHasRoom(t *testing.T) {
	full, roomy := diskOf(1, 98), diskOf(1, 50)
	for i, c := range []struct {
		leader, second *Disk
		down, refuses  bool // the third has room, unless it is down
	}{
		{roomy, nil, false, false}, {roomy, full, false, false}, {full, roomy, false, false},
		{roomy, roomy, true, false}, {full, full, false, true}, {roomy, full, true, true},
	} {
		reading := &Reading{leader: "a", Up: []string{"a", "b", "c"}, Disks: map[string]*Disk{"b": c.second, "c": roomy}}
		if c.down {
			reading.Up, reading.Down = reading.Up[:2], reading.Up[2:]
		}
		var p Collector
		p.disk.Store(c.leader)
		p.last.Store(reading)
		if why := p.NoRoom(); (why != "") != c.refuses {
			t.Errorf("case %d: got %q", i, why)
		}
	}
}
