package p2p

import (
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/x/rate"
)

const (
	// MaxStreams is how many streams one side may have opened on a connection.
	MaxStreams = 64
	// MaxStrangers is how many connections that others dialled may wait to be kept.
	MaxStrangers = 128

	strangerStreams = 4
	streamWindow    = 4 << 20

	// Handshakes a second: past the first figure a dialler must prove its
	// address, and past the second it is turned away.
	unprovenHandshakeRate = 100
	handshakeRate         = 1000

	maxIPs    = 8 // of a host name, that one dial tries
	portTries = 16
	nodeTries = 8 // at an address behind which the nodes take turns

	// probePace is QUIC's head start. Each transport is tried again after two and four of them.
	probePace = 250 * time.Millisecond
	// slowTrips are added to a deadline, since on a long path a packet may be lost and sent again.
	slowTrips = 8
	// A handshake takes so many round trips.
	tcpTrips     = 3
	circuitTrips = 4

	circuitTimeout = 15 * time.Second
	addressLife    = time.Minute

	// What a relay carries. A circuit has no limit of bytes or time, since only named cells get one.
	relayedNodes   = 512
	circuitsANode  = 64
	circuitBuffer  = 32 << 10
	reservationTTL = time.Hour
)

// newResourceManager bounds what all connections take together, those still in their handshakes too.
func newResourceManager() (network.ResourceManager, error) {
	limits := rcmgr.PartialLimitConfig{
		System:      rcmgr.ResourceLimits{ConnsInbound: 2048, Memory: 256 << 20},
		Transient:   rcmgr.ResourceLimits{ConnsInbound: 512},
		PeerDefault: rcmgr.ResourceLimits{Memory: 96 << 20},
	}
	const fromOneHost = 256
	return rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(limits.Build(rcmgr.InfiniteLimits)),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithConnRateLimiters(&rate.Limiter{GlobalLimit: rate.Limit{RPS: handshakeRate, Burst: handshakeRate}}),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: fromOneHost}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: fromOneHost}}))
}
