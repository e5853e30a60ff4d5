// Package client is the Go client of a cell. It fails over between the cell's
// nodes, and repeats a call under one idempotency key, so that a call which is
// cut off takes effect once.
//
// Errors carry a gRPC status, whose message is in plain words.
package client

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	defaultPatience = 10 * time.Second
	connectTimeout  = 2 * time.Second
	windowBytes     = 4 << 20
	replyBytes      = 8 << 20
)

// Config says where a cell is and who is calling.
type Config struct {
	// URLs are doors of one cell, such as "http://127.0.0.1:4600". Any one that
	// is up will do.
	URLs []string
	// Seat is the caller's token.
	Seat string
	// TLS is used for https URLs. By default the system's authorities are trusted.
	TLS *tls.Config
	// Patience is how long a call goes on trying while no node can answer it,
	// unless its context ends first. It is 10 seconds by default.
	Patience time.Duration
}

// A Client has every door of a cell as a method. It is safe for concurrent use.
type Client struct {
	cellwardv1.AskServiceClient
	cellwardv1.BodyServiceClient
	cellwardv1.CallServiceClient
	cellwardv1.CellServiceClient
	cellwardv1.ConsentServiceClient
	cellwardv1.FactServiceClient
	cellwardv1.HoldServiceClient
	cellwardv1.IntentionServiceClient
	cellwardv1.LevelServiceClient
	cellwardv1.ManifestServiceClient
	cellwardv1.MarkerServiceClient
	cellwardv1.MeasurementServiceClient
	cellwardv1.MindServiceClient
	cellwardv1.PasskeyServiceClient
	cellwardv1.PeerServiceClient
	cellwardv1.ErasureServiceClient
	cellwardv1.RotationServiceClient
	cellwardv1.PersonServiceClient
	cellwardv1.PolicyServiceClient
	cellwardv1.RecordServiceClient
	cellwardv1.SeatServiceClient
	cellwardv1.ShelfServiceClient
	cellwardv1.SignInServiceClient
	cellwardv1.StudioServiceClient
	cellwardv1.ToolsetServiceClient
	cellwardv1.WatchServiceClient
	cellwardv1.WorkServiceClient
	cellwardv1.WorldServiceClient

	nodes *failover
}

// New returns a client. It connects when it is first used.
func New(cfg Config) (*Client, error) {
	if len(cfg.URLs) == 0 {
		return nil, errors.New("no URL of a cell was given")
	}
	seat, _, err := transform.String(unicode.BOMOverride(transform.Nop), cfg.Seat)
	if err != nil {
		return nil, fmt.Errorf("read the seat: %w", err)
	}
	seat = strings.TrimSpace(seat)
	if strings.ContainsFunc(seat, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the seat is not a token: it has spaces or other characters that no token has")
	}
	f := &failover{seat: seat, patience: cmp.Or(cfg.Patience, defaultPatience)}
	c := &Client{
		cellwardv1.NewAskServiceClient(f),
		cellwardv1.NewBodyServiceClient(f),
		cellwardv1.NewCallServiceClient(f),
		cellwardv1.NewCellServiceClient(f),
		cellwardv1.NewConsentServiceClient(f),
		cellwardv1.NewFactServiceClient(f),
		cellwardv1.NewHoldServiceClient(f),
		cellwardv1.NewIntentionServiceClient(f),
		cellwardv1.NewLevelServiceClient(f),
		cellwardv1.NewManifestServiceClient(f),
		cellwardv1.NewMarkerServiceClient(f),
		cellwardv1.NewMeasurementServiceClient(f),
		cellwardv1.NewMindServiceClient(f),
		cellwardv1.NewPasskeyServiceClient(f),
		cellwardv1.NewPeerServiceClient(f),
		cellwardv1.NewErasureServiceClient(f),
		cellwardv1.NewRotationServiceClient(f),
		cellwardv1.NewPersonServiceClient(f),
		cellwardv1.NewPolicyServiceClient(f),
		cellwardv1.NewRecordServiceClient(f),
		cellwardv1.NewSeatServiceClient(f),
		cellwardv1.NewShelfServiceClient(f),
		cellwardv1.NewSignInServiceClient(f),
		cellwardv1.NewStudioServiceClient(f),
		cellwardv1.NewToolsetServiceClient(f),
		cellwardv1.NewWatchServiceClient(f),
		cellwardv1.NewWorkServiceClient(f),
		cellwardv1.NewWorldServiceClient(f),
		f,
	}
	for _, raw := range cfg.URLs {
		conn, err := connect(strings.TrimSpace(raw), cfg.TLS)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		f.conns, f.urls = append(f.conns, conn), append(f.urls, strings.TrimSpace(raw))
	}
	return c, nil
}

// CurrentURL returns the door that the client now uses. After a call that succeeded, that is one that is up.
func (c *Client) CurrentURL() string {
	return c.nodes.urls[int(c.nodes.current.Load())%len(c.nodes.urls)]
}

// Close ends the client's calls and connections.
func (c *Client) Close() (err error) {
	for _, conn := range c.nodes.conns {
		err = errors.Join(err, conn.Close())
	}
	return err
}

// parseURL returns a door's HOST:PORT. Without a scheme, http is meant.
func parseURL(raw string) (address string, secure bool, err error) {
	whole := raw
	if !strings.Contains(raw, "://") {
		whole = "http://" + raw
	}
	u, err := url.Parse(whole)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Path, "/") != "" {
		return "", false, fmt.Errorf("%q is not the URL of a door, such as http://127.0.0.1:4600", raw)
	}
	usualPort := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usualPort)), u.Scheme == "https", nil
}

func connect(raw string, config *tls.Config) (*grpc.ClientConn, error) {
	address, secure, err := parseURL(raw)
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if secure {
		transport = credentials.NewTLS(config)
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(transport),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second,
			},
			MinConnectTimeout: connectTimeout,
		}),
		// A call may wait for minutes. Pings tell that from a node that has frozen.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 3 * time.Second}),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(replyBytes)),
	)
}
