package raftstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysSortAsTheirTuples(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("\x00\x01\x02a/é")))
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		m, n := rapid.Uint64().Draw(t, "m"), rapid.Uint64().Draw(t, "n")
		got, want := cmp.Compare(Text(a).Num(m), Text(b).Num(n)), cmp.Or(cmp.Compare(a, b), cmp.Compare(m, n))
		if got != want {
			t.Fatalf("compared %d, want %d", got, want)
		}
		if strings.HasPrefix(string(Text(a).Num(m)), string(Text(b))) != (a == b) {
			t.Fatal("a key is a prefix of another tuple's")
		}
	})
}

func FuzzDecodeEntry(f *testing.F) {
	whole := entry{3, 7, 99, []write{{[]byte("a"), []byte("b")}, {[]byte("empty"), []byte{}}, {[]byte("gone"), nil}}}
	if got, err := decodeEntry(whole.encode()); err != nil || !reflect.DeepEqual(got, whole) {
		f.Fatalf("got %v, %v; want %v", got, err, whole)
	}
	f.Add(bytes.Clone(whole.encode()[:len(whole.encode())-crc32.Size]))
	f.Add([]byte{wireVersion, 1, 1, 1, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1})
	f.Fuzz(func(t *testing.T, b []byte) {
		e, err := decodeEntry(binary.BigEndian.AppendUint32(bytes.Clone(b), crc32.Checksum(b, castagnoli)))
		if err != nil {
			return
		}
		if again, err := decodeEntry(e.encode()); err != nil || !reflect.DeepEqual(again, e) {
			t.Fatalf("%v came back as %v, %v", e, again, err)
		}
	})
}

func FuzzReadFrame(f *testing.F) {
	var b bytes.Buffer
	check(f, writeFrame(&b, hello{Channel: channelRaft, From: nodeInfo{Cell: "one"}}))
	f.Add(b.Bytes())
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Fuzz(func(t *testing.T, b []byte) {
		var h hello
		if readFrame(bytes.NewReader(b), &h) == nil && h.Channel == channelRaft &&
			checkHello(nodeInfo{Cell: "one", Cluster: "c"}, h) == "" && h.From.Cluster != "c" {
			t.Fatalf("%+v was let in", h)
		}
	})
}

func TestOnlyAnEntryComputedOnThisStateIsAccepted(t *testing.T) {
	h := head{accepted: 5}
	for _, c := range []struct {
		e       entry
		logTerm uint64
		want    bool
	}{
		{entry{term: 2, after: 5}, 2, true},
		{entry{term: 2, after: 5}, 4, false}, // proposed after leadership was lost and won again
		{entry{term: 2, after: 6}, 2, false}, // follows one that was dropped
		{entry{term: 2, after: 4}, 2, false},
	} {
		if got := h.accepts(c.e, c.logTerm); got != c.want {
			t.Errorf("%+v in term %d: accepted is %v", c.e, c.logTerm, got)
		}
	}
}

func TestScreen(t *testing.T) {
	self := nodeInfo{Cell: "one", Cluster: "c", Epoch: 5, ID: "me"}
	for words, h := range map[string]hello{
		"":                  {Channel: channelRaft, From: nodeInfo{Cell: "one", Cluster: "c", Epoch: 5}, To: "me"},
		"not two":           {Channel: channelJoin, From: nodeInfo{Cell: "two"}},
		"founded apart":     {Channel: channelRaft, From: nodeInfo{Cell: "one", Cluster: "d", Epoch: 5}},
		"of the old copy":   {Channel: channelJoin, From: nodeInfo{Cell: "one", Cluster: "c", Epoch: 4}},
		"of an older copy":  {Channel: channelRaft, From: nodeInfo{Cell: "one", Cluster: "c", Epoch: 6}},
		"is me, not former": {Channel: channelRaft, From: nodeInfo{Cell: "one", Cluster: "c", Epoch: 5}, To: "former"},
	} {
		if got := string(checkHello(self, h)); !strings.Contains(got, words) || (got == "") != (words == "") {
			t.Errorf("%+v: got %q, want %q", h, got, words)
		}
	}
}
