package raftstore

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

// reliances lists every spot at which this package relies on what hashicorp/raft does,
// and its documentation does not promise. Each is pinned to the functions of Raft's that
// it was read from. If an upgrade changes one: read it again, mend the spot if the
// assumption no longer holds, and only then put the new sum here.
var reliances = []struct {
	spot    string // ours
	assumes string
	in      string // Raft's functions
	sum     string // of their code, without comments
	shownBy string // our test of the behaviour, if one can show it
}{
	{
		"raftLog.StoreLogs", "a leader steps down before it stores a later term",
		"appendEntries requestVote installSnapshot runCandidate electSelf", "3a00680c",
		"TestRaftStepsDownBeforeItStoresATerm",
	},
	{
		"raftLog.enqueue", "an entry is not changed once it has been stored",
		"dispatchLogs StoreLogs", "06b1878c", "TestHistoriesAreLinearizableUnderCrashesAndPartitions",
	},
	{
		"state.ApplyBatch, transport.AppendEntries",
		"a command takes effect only through the state machine, " +
			"and a follower learns of a commit only from LeaderCommitIndex",
		"processLogs runFSM setupAppendEntries appendEntries", "85ee1ac6", "TestNothingIsAppliedBeforeTheLeaderHasSyncedIt",
	},
	{
		"raftLog.GetLog, raftLog.SetUint64, newRaft",
		"Raft panics on an entry that it cannot read, and on a term that it cannot store",
		"processLogs setCurrentTerm NewRaft", "941f3456", "TestALogCutShortUnderARunningNodeStopsItInWords",
	},
	{
		"voteKeys, Store.refound", "the stable store has these three keys, and one that is empty has not been set",
		"setCurrentTerm persistVote requestVote HasExistingState", "f0bc3f13", "TestRaftStepsDownBeforeItStoresATerm",
	},
	{
		"raftLog.IsMonotonic",
		"it is asked just after a snapshot is installed, and Raft then still believes in its last entry",
		"installSnapshot removeOldLogs compactLogsWithTrailing", "c8a9e722",
		"TestADeposedLeaderWithALongUncommittedLogCatchesUp",
	},
	{
		"snapshots.Open, state.Restore",
		"a snapshot that was received is opened by its sink's ID, only to be given to Restore",
		"installSnapshot runFSM fsmRestoreAndMeasure", "f83e70e8", "TestACrashDuringASnapshotLosesNothing",
	},
	{
		"flushPoint.Persist", "it is given our own sink, which Raft then closes",
		"takeSnapshot", "0167932c", "TestAReplayGivesTheSameStateAndRunsNoTransaction",
	},
	{
		"outgoing.Close, Config.snapshotScale",
		"a snapshot is closed once the follower has answered, by a deadline that grows with its size",
		"sendLatestSnapshot InstallSnapshot", "0ae7ebad", "TestASlowSnapshotIsSentOnce",
	},
	{
		"transport.AppendEntries",
		"a heartbeat has no entry and no previous one, and only other failures make Raft back off for long",
		"heartbeat replicateTo", "180ecfbd", "TestRaftNeverBacksOffFromAFollowerThatIsCutOff",
	},
	{
		"transport.SetHeartbeatHandler", "heartbeats are handled on the transport's goroutines, and may store a term",
		"handleCommand processHeartbeat", "dd1947af", "",
	},
	{
		"newTransport", "one call in flight turns the pipeline off",
		"NewNetworkTransportWithConfig AppendEntriesPipeline replicate", "b440bbb3", "",
	},
	{
		"moves", "a follower's address is read without its lock only after an append that succeeded",
		"replicateTo startStopReplication", "3f6c2382", "TestNodesReturnOnNewAddresses",
	},
	{
		"checkTimeoutNow", "a follower looks at its clock at once when its timeout is shortened",
		"ReloadConfig runFollower", "c34d892f", "TestAShorterTimeoutMakesAFollowerLookAtItsClock",
	},
	{
		"transport.RequestPreVote", "a voter that still knows a leader refuses, and keeps nothing of the request",
		"requestPreVote preElectSelf", "2d1b1b00", "",
	},
	{
		"Store.handOver", "a handover is given up after one election timeout, though the successor may yet win",
		"leaderLoop leadershipTransfer", "34b109cd", "TestWorkBoundToALeadershipEndsWithIt",
	},
	{
		"Store.dispensable, Store.followLeadership",
		"the membership and the state can be read while Raft's main loop waits for the disk",
		"GetConfiguration getLatestConfiguration State LeaderWithID", "6f1faf4e", "TestAFollowerWhoseDiskHangsStopsNobody",
	},
	{
		"routine", "these are the words of Raft's ordinary warnings",
		"", "", "TestRaftStillLogsTheWarningsThatAreQuietened",
	},
}

func raftSources(t *testing.T) []string {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/hashicorp/raft").Output()
	check(t, err)
	return must(filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*.go")))
}

// functionsIn returns the code of the functions and methods in some files, by name.
func functionsIn(t *testing.T, paths []string, tests bool) map[string]string {
	code := map[string]string{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") != tests {
			continue
		}
		for _, decl := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0)).Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				var text strings.Builder
				check(t, printer.Fprint(&text, token.NewFileSet(), fn))
				code[fn.Name.Name] += strings.Join(strings.Fields(text.String()), "")
			}
		}
	}
	return code
}

func TestRaftIsUnchangedWhereWeRelyOnIt(t *testing.T) {
	theirs := functionsIn(t, raftSources(t), false)
	ours := functionsIn(t, must(filepath.Glob("*.go")), true)
	for _, r := range reliances {
		if r.shownBy != "" && ours[r.shownBy] == "" {
			t.Errorf("%s: there is no test named %s", r.spot, r.shownBy)
		}
		if r.in == "" {
			continue
		}
		hash := sha256.New()
		for name := range strings.FieldsSeq(r.in) {
			if theirs[name] == "" {
				t.Errorf("%s: Raft no longer has %s", r.spot, name)
			}
			hash.Write([]byte(theirs[name]))
		}
		if sum := fmt.Sprintf("%.4x", hash.Sum(nil)); sum != r.sum {
			t.Errorf("Raft has changed in [%s], whose sum is now %s. Check for %s that %s.", r.in, sum, r.spot, r.assumes)
		}
	}
}

func TestRaftStillLogsTheWarningsThatAreQuietened(t *testing.T) {
	var source []byte
	for _, path := range raftSources(t) {
		source = append(source, must(os.ReadFile(path))...)
	}
	for _, words := range routine {
		if !bytes.Contains(source, []byte(`"`+words+`"`)) {
			t.Errorf("Raft no longer logs %q", words)
		}
	}
}

// A spyStore tells of each write to a stable store.
type spyStore struct {
	raft.StableStore
	wrote func(key string)
}

func (s spyStore) Set(key, value []byte) error {
	s.wrote(string(key))
	return s.StableStore.Set(key, value)
}

func (s spyStore) SetUint64(key []byte, value uint64) error {
	s.wrote(string(key))
	return s.StableStore.SetUint64(key, value)
}

// loneRaft starts a bare Raft of one voter, whose own timer would not fire for an hour.
func loneRaft(t *testing.T, wrote func(key string)) (*raft.Raft, *raft.InmemTransport) {
	config := raft.DefaultConfig()
	config.LocalID = "self"
	config.LogLevel = "off"
	config.HeartbeatTimeout = time.Hour
	config.ElectionTimeout = time.Hour
	store, snapshots := raft.NewInmemStore(), raft.NewDiscardSnapshotStore()
	address, trans := raft.NewInmemTransportWithTimeout("", testTimeout)
	members := raft.Configuration{Servers: []raft.Server{{ID: config.LocalID, Address: address}}}
	check(t, raft.BootstrapCluster(config, store, store, snapshots, trans, members))
	r := must(raft.NewRaft(config, &raft.MockFSM{}, store, spyStore{store, wrote}, snapshots, trans))
	t.Cleanup(func() { check(t, r.Shutdown().Error()) })
	return r, trans
}

func TestAShorterTimeoutMakesAFollowerLookAtItsClock(t *testing.T) {
	r, _ := loneRaft(t, func(string) {})
	checkTimeoutNow(r)
	eventually(t, "it leads", func() bool { return r.State() == raft.Leader })
}

func TestRaftStepsDownBeforeItStoresATerm(t *testing.T) {
	var running atomic.Pointer[raft.Raft]
	r, trans := loneRaft(t, func(key string) {
		if r := running.Load(); r != nil && r.State() == raft.Leader {
			t.Errorf("it stored %s while it led", key)
		}
		if !slices.Contains(voteKeys, key) {
			t.Errorf("it stored %s", key)
		}
	})
	running.Store(r)
	checkTimeoutNow(r)
	eventually(t, "it leads", func() bool { return r.State() == raft.Leader })

	_, rival := raft.NewInmemTransportWithTimeout("", testTimeout)
	rival.Connect(trans.LocalAddr(), trans)
	header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte("rival"), Addr: []byte("rival")}
	request := &raft.AppendEntriesRequest{RPCHeader: header, Term: r.CurrentTerm() + 1}
	check(t, rival.AppendEntries("self", trans.LocalAddr(), request, &raft.AppendEntriesResponse{}))
	if r.CurrentTerm() != request.Term {
		t.Fatalf("it is in term %d", r.CurrentTerm())
	}
}
