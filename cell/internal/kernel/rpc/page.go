package rpc

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/cellward/cellward/raftstore"
)

const (
	defaultPage = 100
	largestPage = 1000
	pageBytes   = 3 << 20 // keeps a page under gRPC's usual limit of 4 MiB
)

// A PageRequest is any request for a list.
type PageRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

// Page returns one page of a list, and the token of the next if there is one.
// list must pass each item after a key to add, with its own key, until add
// returns false.
func Page[M proto.Message](
	req PageRequest, list func(after raftstore.Key, add func(raftstore.Key, M) bool),
) (items []M, next string, err error) {
	if req.GetPageSize() < 0 {
		return nil, "", Invalid("page_size must not be negative")
	}
	size := min(cmp.Or(int(req.GetPageSize()), defaultPage), largestPage)
	last, ok := decodeToken(req.GetPageToken())
	if !ok {
		return nil, "", Invalid("page_token is not one that a list gave; start again without it")
	}
	bytes := 0
	list(last, func(key raftstore.Key, item M) bool {
		if len(items) == size || bytes >= pageBytes {
			next = encodeToken(last)
			return false
		}
		items, last, bytes = append(items, item), key, bytes+proto.Size(item)
		return true
	})
	return items, next, nil
}

// Search is Page for a list that may stop looking before it has a whole page, and return the key that it got to.
func Search[M proto.Message](
	req PageRequest, list func(after raftstore.Key, add func(raftstore.Key, M) bool) raftstore.Key,
) (items []M, next string, err error) {
	var stoppedAt raftstore.Key
	items, next, err = Page(req, func(after raftstore.Key, add func(raftstore.Key, M) bool) {
		stoppedAt = list(after, add)
	})
	if stoppedAt != "" {
		next = encodeToken(stoppedAt)
	}
	return items, next, err
}

// PageRows pages the rows of a table or an index. key gives a row's key after the
// prefix of r. show returns a nil message for a row that is to be left out.
func PageRows[R any, M proto.Message](req PageRequest, tx *raftstore.Tx, scan func(
	*raftstore.Tx, raftstore.Range,
) iter.Seq[R], r raftstore.Range,
	key func(R) raftstore.Key, show func(R) (M, error),
) (items []M, next string, err error) {
	var unreadable error
	items, next, err = Page(req, func(after raftstore.Key, add func(raftstore.Key, M) bool) {
		if after != "" {
			r.After = r.Prefix + after
		}
		for row := range scan(tx, r) {
			var shown M
			shown, unreadable = show(row)
			if unreadable != nil || shown.ProtoReflect().IsValid() && !add(key(row), shown) {
				return
			}
		}
	})
	return items, next, cmp.Or(unreadable, err)
}

// PageByName pages a short list that is sorted by name.
func PageByName[M proto.Message](req PageRequest, sorted []M, name func(M) string) (items []M, next string, err error) {
	return Page(req, func(after raftstore.Key, add func(raftstore.Key, M) bool) {
		for _, item := range sorted {
			if key := raftstore.Text(name(item)); key > after && !add(key, item) {
				return
			}
		}
	})
}

// A token is a key and a checksum, which tells a mangled token from a place in the list.
func encodeToken(key raftstore.Key) string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32([]byte(key),
		crc32.ChecksumIEEE([]byte(key))))
}

func decodeToken(token string) (key raftstore.Key, ok bool) {
	b, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(b) < crc32.Size {
		return "", token == ""
	}
	key = raftstore.Key(b[:len(b)-crc32.Size])
	return key, encodeToken(key) == token
}
