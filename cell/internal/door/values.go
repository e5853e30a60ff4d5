package door

import (
	"crypto/rand"
	"encoding/base32"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// IDBytes is the size of what an id encodes: 120 bits, in 24 characters.
const IDBytes = 15

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// NewID returns a random id.
func NewID() string {
	var b [IDBytes]byte
	rand.Read(b[:])
	return EncodeID(b[:])
}

// EncodeID returns the id made of the first IDBytes of b.
func EncodeID(b []byte) string { return idEncoding.EncodeToString(b[:IDBytes]) }

// Time returns stored Unix nanoseconds as a door shows them. Zero is unset.
func Time(nanos int64) *timestamppb.Timestamp {
	if nanos == 0 {
		return nil
	}
	return timestamppb.New(time.Unix(0, nanos))
}
