package p2p

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// WantedBuffer is the size that quic-go asks for a socket's buffers.
const WantedBuffer = 7 << 20

// silenceBufferWarning stops quic-go from writing to standard error when it gets
// less. The environment is its only switch.
var silenceBufferWarning = sync.OnceFunc(func() {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true") // fails only on a bad name
})

// BufferIsCapped reports whether Linux allows a smaller receive buffer than
// WantedBuffer. It is false where that cannot be told.
func BufferIsCapped() bool {
	text, err := os.ReadFile("/proc/sys/net/core/rmem_max")
	if err != nil {
		return false
	}
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return err == nil && limit < WantedBuffer
}
