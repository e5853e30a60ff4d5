package raftstore

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// Channels of the cluster port that the store uses itself.
const (
	channelRaft  = "~raft"
	channelProbe = "~probe" // the reply to the hello is the whole answer
	channelJoin  = "~join"
	channelFound = "~found"
)

// A nodeInfo says who is at one end of a connection.
type nodeInfo struct {
	Cell    string `json:"cell"`
	Cluster string `json:"cluster,omitempty"` // empty until the node is a member
	Epoch   uint64 `json:"epoch,omitempty"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Addr    string `json:"addr"`
	Run     string `json:"run"` // random for each Open; tells a node from its copy

	Founding  bool `json:"founding,omitempty"`
	Slow      bool `json:"slow,omitempty"`      // its disk is late in answering
	Withdrawn bool `json:"withdrawn,omitempty"` // for that reason, it takes no part in Raft

	Scrubbed uint64   `json:"scrubbed,omitempty"`
	Voters   []string `json:"voters,omitempty"` // the IDs that it would give its vote to, if it says
}

// A hello is the first message on a connection, once TLS has shown that both
// ends hold the cell's secret.
type hello struct {
	Channel string   `json:"channel"`
	From    nodeInfo `json:"from"`
	To      string   `json:"to,omitempty"` // the ID that the dialler expects
}

// A helloReply answers a hello.
type helloReply struct {
	From    nodeInfo `json:"from"`
	Refusal Refusal  `json:"refusal,omitempty"`
}

// checkHello says why the node self turns a hello away, or "" if it does not.
func checkHello(self nodeInfo, h hello) Refusal {
	from := h.From
	switch {
	case h.Channel == channelProbe, h.Channel == channelFound:
		return ""
	case from.Cell != self.Cell:
		return refusef("the node at %s is of cell %s, not %s; check --cell and --join", self.Addr, self.Cell, from.Cell)
	case h.Channel == channelJoin && (from.Cluster == "" || self.Cluster == ""):
		return ""
	case self.Cluster == "":
		return refusef("the node at %s is not a member of a cell yet", self.Addr)
	case from.Cluster != self.Cluster:
		return refusef("the node at %s belongs to another cell of the same name, founded apart; "+
			"empty one side's directories and join them to the other", self.Addr)
	case from.Epoch < self.Epoch:
		return refusef("cell %s was rebuilt at %s (epoch %d) and this node is of the old copy (epoch %d); "+
			"empty its directory, keeping the secret, and join it again", self.Cell, self.Addr, self.Epoch, from.Epoch)
	case from.Epoch > self.Epoch:
		return refusef("the node at %s is of an older copy of this cell; empty its directory, keeping the secret, "+
			"and join it again", self.Addr)
	case h.To != "" && h.To != self.ID:
		// A wiped node must not vote or acknowledge in its former self's name.
		return refusef("the node at %s is %s, not %s", self.Addr, self.ID, h.To)
	case h.Channel == channelRaft && self.Withdrawn:
		return refusef("the disk of node %s does not answer", self.Name)
	}
	return ""
}

func refusef(format string, args ...any) Refusal { return Refusal(fmt.Sprintf(format, args...)) }

// writeFrame sends v as JSON after its length, a big-endian uint32.
func writeFrame(w io.Writer, v any) error {
	b, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(b))), b...))
	return err
}

func readFrame(r io.Reader, v any) error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > frameBytes {
		return fmt.Errorf("a frame of %d bytes is too large", size)
	}
	b := make([]byte, size)
	if _, err := io.ReadFull(r, b); err != nil {
		return err
	}
	return json.Unmarshal(b, v)
}
