package seam

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	libp2pquic "github.com/libp2p/go-libp2p/p2p/transport/quic"

	seamv1 "github.com/cellward/cellward/proto/cellward/seam/v1"
)

// A stock libp2p host plays cell one, dialling and then listening.
func TestStockLibp2pHostSpeaksTheSeam(t *testing.T) {
	stock, err := libp2p.New(
		libp2p.Transport(libp2pquic.NewTransport), libp2p.ListenAddrStrings("/ip4/127.0.0.1/udp/0/quic-v1"),
		libp2p.DisableRelay(), libp2p.DisableMetrics())
	check(t, err)
	defer stock.Close()
	p := newPair(t, brisk)
	converseOn := func(s network.Stream, dialled bool) (*conversation, error) {
		return converse(s, stock.ID().String(), s.Conn().RemotePeer().String(), dialled)
	}

	_, port, _ := strings.Cut(p.hostTwo.Addr(), ":")
	two, err := peer.AddrInfoFromString("/ip4/127.0.0.1/udp/" + port + "/quic-v1/p2p/" + p.dial(t).RemoteID)
	check(t, err)
	check(t, stock.Connect(t.Context(), *two))
	stream, err := stock.NewStream(t.Context(), two.ID, protocol)
	check(t, err)
	c, err := converseOn(stream, true)
	check(t, err)
	greeted := caller{c, t, p}.greet()
	greeted.expect(greeted.honest(), accepted)

	stock.SetStreamHandler(protocol, func(s network.Stream) {
		defer s.Close()
		for c, err := converseOn(s, false); err == nil; c.nonce++ {
			var frame []byte
			e := &seamv1.Envelope{}
			if frame, err = readFrame(s, c.limit(), e); err == nil {
				ack, _ := c.ack(p.one.self, frame, accepted, bytes.Join(e.Messages, nil), time.Now())
				_, err = writeFrame(s, ack)
			}
		}
	})
	address := strings.Split(stock.Addrs()[0].String(), "/") // /ip4/HOST/udp/PORT/quic-v1
	p.two.pin(p.one, address[2]+":"+address[4])
	l := p.hostTwo.Keep(t.Context(), "one")
	await(t, l, Up, "")
	send(t, l, "to a stock host")
}
