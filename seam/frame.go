package seam

import (
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"
)

// A frame is a big-endian length of this many bytes, then a protobuf message.
const lengthSize = 4

var (
	errOversized = errors.New("the frame is too large")
	errMalformed = errors.New("the frame is malformed")
)

// writeFrame returns the frame's body, as the other side will read it.
func writeFrame(w io.Writer, m proto.Message) ([]byte, error) {
	frame, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, lengthSize, lengthSize+proto.Size(m)), m)
	if err != nil {
		return nil, err
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-lengthSize))
	_, err = w.Write(frame)
	return frame[lengthSize:], err
}

// readFrame decodes a frame into m, and returns its body even if that is
// malformed. An unknown field is malformed, since no signature covers it.
func readFrame(r io.Reader, limit uint32, m proto.Message) ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	n := binary.BigEndian.Uint32(length[:])
	if n > limit {
		return nil, errOversized
	}
	body := make([]byte, n)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	if proto.Unmarshal(body, m) != nil || len(m.ProtoReflect().GetUnknown()) > 0 {
		return body, errMalformed
	}
	return body, nil
}

// frameCause returns the cause if err is the frame's fault and not the stream's.
func frameCause(err error) Cause {
	switch {
	case errors.Is(err, errOversized):
		return Oversized
	case errors.Is(err, errMalformed):
		return Malformed
	}
	return ""
}
