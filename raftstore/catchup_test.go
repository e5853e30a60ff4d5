package raftstore

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestASlowSnapshotIsSentOnce(t *testing.T) {
	c := newCluster(t, 3, func(cfg *Config) {
		snapshotOften(cfg)
		cfg.snapshotScale = 1 << 10 // or Raft gives up on so small a snapshot while it is held
	})
	leader := c.leader()
	slow := c.others(leader)[0]
	c.isolate(slow)
	c.compactPast(leader.open().raft.Load().LastIndex()+2*batchEntries, slow)

	var installs atomic.Int64
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	slow.hook(func(point string) {
		if point == "snapshot-received" {
			installs.Add(1)
			<-held
		}
	})
	c.isolate()
	eventually(t, "a snapshot arrives", func() bool { return installs.Load() == 1 })
	sender := c.leader(slow).open()
	first := must(sender.log.FirstIndex())
	// Enough for many compactions, and for more entries than are cached.
	for i := range 2 * cachedEntries {
		c.put(fmt.Sprint("meanwhile", i), strings.Repeat("x", 1000), slow)
	}
	if now := must(sender.log.FirstIndex()); now > first+2*batchEntries {
		t.Errorf("the log was compacted from %d to %d under a snapshot on its way", first, now)
	}
	release()
	c.awaitSameBytes()
	if n := installs.Load(); n != 1 {
		t.Errorf("it installed %d snapshots", n)
	}
}

func TestLogRetentionHasLimits(t *testing.T) {
	var r logRetention
	keeps := func(when string, grown int64, want bool) {
		t.Helper()
		if r.keeps(grown) != want {
			t.Errorf("%s, keeps(%d) is %v", when, grown, !want)
		}
	}
	r.extend()
	keeps("with no snapshot", 1, false)
	r.begin()
	keeps("while one is sized", 2*snapshotBytes-1, true)
	r.allow(10 * snapshotBytes)
	keeps("while a large one is sent", 19*snapshotBytes, true)
	keeps("while a large one is sent", 20*snapshotBytes, false)
	r.end()
	keeps("just after", 1, true)
	r.until = time.Now().Add(-time.Second)
	r.extend()
	keeps("long after", 1, false)
}

// A node that founds its cell between its greeting and its answer accepts a
// joiner with info that names no cell yet.
func TestAJoinerAdoptsNoCellWithoutAName(t *testing.T) {
	c := newCluster(t, 0, nil)
	joiner, founder := c.add(), c.add()
	var asked atomic.Int64
	p := newPort(must(net.Listen("tcp", founder.addr)), must(clusterTLS(testKey(1), founder.name)),
		dialTCP, func() nodeInfo {
			info := nodeInfo{Cell: "test", ID: "founder", Name: founder.name, Addr: founder.addr, Run: "run"}
			if asked.Load() > 0 {
				info.Cluster, info.Epoch = "founded", 1
			}
			return info
		})
	p.handle(channelJoin, answering(func(nodeInfo, joinRequest) joinResponse {
		asked.Add(1)
		return joinResponse{Applied: 1}
	}))
	go p.loopAccept()
	defer p.close()

	s := joiner.start()
	<-s.joined
	if id := s.identity(); id.Cluster != "founded" || id.Epoch != 1 {
		t.Fatalf("it joined cell %q in epoch %d", id.Cluster, id.Epoch)
	}
}
