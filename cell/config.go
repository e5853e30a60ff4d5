package cell

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cellward/cellward/cell/internal/health/trace"
	"github.com/cellward/cellward/cell/internal/kernel/identity"
	"github.com/cellward/cellward/cell/internal/node"
	"github.com/cellward/cellward/cell/internal/org/peer"
	"github.com/cellward/cellward/did/atomicfile"
	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/raftstore"
)

// Files in a node's directory that its operator uses.
const (
	SecretFile = "cell.secret"
	SeatFile   = "owner.seat"
)

// rowFormat is the newest format of rows that this release reads. In 2, the record's texts and hashes lie
// apart from its facts, and there are policies, quorums and notifiers.
const rowFormat = "2"

// Config describes one node of a cell.
type Config struct {
	Dir        string
	SecretFile string // by default, SecretFile in Dir
	Cell, Node string

	// Cluster (TCP) and Seam (UDP) are listened on.
	Cluster, Seam string
	// What others are told to dial. Cluster and Seam are the defaults of theirs.
	AdvertiseHTTP, AdvertiseCluster, AdvertiseSeam string
	// PageURL is where the links in notices lead. By default that is AdvertiseHTTP, without TLS.
	PageURL string
	// Join lists cluster addresses of the cell.
	Join []string

	// Manifest, Peers and Mode take effect when the cell first sees each value. An empty
	// Mode leaves the cell's as it is.
	Manifest *Manifest
	Peers    []Peer
	Mode     string

	// These are as in raftstore.Config. At also has the points of a body's work.
	ElectionTimeout time.Duration
	SnapshotBytes   int64
	At              func(point string)

	// Hidden are paths that no MCP server which is a command may reach, besides Dir, the secret and saved seats.
	Hidden []string

	// MaxLiveAsks is how many asks may be live at once while this node leads; a million by default.
	MaxLiveAsks uint64
	// DiskSpace measures the file system that Dir is on. By default the system is asked.
	DiskSpace func(dir string) (used, free uint64, err error)

	Logger *slog.Logger
	Traces Traces

	memory *Memory // stands in for Dir, if set
}

// Traces says where a node sends spans, and what is in them.
type Traces = trace.Config

// A Peer is another cell, as an operator names it.
type Peer struct {
	Name      string
	DID       string // pins its key beforehand, if given
	Addresses []string
}

// Check says what is wrong with a Config, without looking at the machine.
func (cfg Config) Check() error {
	if err := token.CheckName(cfg.Cell); err != nil {
		return fmt.Errorf("--cell: %w", err)
	}
	if err := token.CheckName(cfg.Node); err != nil {
		return fmt.Errorf("--node: %w", err)
	}
	if cfg.Mode != "" && cfg.Mode != identity.Dev && cfg.Mode != identity.Prod {
		return fmt.Errorf("--mode is %q; use dev or prod", cfg.Mode)
	}
	if cfg.ElectionTimeout != 0 && (cfg.ElectionTimeout < 50*time.Millisecond || cfg.ElectionTimeout > 2*time.Second) {
		return errors.New("--election-timeout takes 50ms to 2s; a door waits 5s for an election")
	}
	if cfg.SnapshotBytes < 0 {
		return errors.New("--snapshot-bytes must not be negative")
	}
	for _, address := range cfg.Join {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("--join: %q is not HOST:PORT", address)
		}
	}
	named := make(map[string]bool)
	for _, p := range cfg.Peers {
		if err := peer.CheckConfig(cfg.Cell, p.Name, p.DID, p.Addresses); err != nil {
			return fmt.Errorf("--peer: %w", err)
		}
		if named[p.Name] {
			return fmt.Errorf("--peer names %s twice; give all its addresses in one, with commas", p.Name)
		}
		named[p.Name] = true
	}
	return nil
}

func (cfg Config) secretPath() string {
	if cfg.SecretFile != "" {
		return cfg.SecretFile
	}
	return filepath.Join(cfg.Dir, SecretFile)
}

func (cfg Config) pageURL() string { return cmp.Or(cfg.PageURL, "http://"+cfg.AdvertiseHTTP) }

func (cfg Config) hidden() []string {
	paths := []string{cfg.Dir, cfg.secretPath(), os.Getenv("CELLWARD_SEAT_FILE"), os.Getenv("CREDENTIALS_DIRECTORY")}
	if settings, err := os.UserConfigDir(); err == nil {
		paths = append(paths, filepath.Join(settings, "cellward"))
	}
	return append(paths, cfg.Hidden...)
}

// keepSeat puts the owner's seat where the operator will find it.
func (cfg Config) keepSeat(token string) error {
	if cfg.memory != nil {
		cfg.memory.seat.Store(&token)
		return nil
	}
	return atomicfile.WritePrivate(filepath.Join(cfg.Dir, SeatFile), []byte(token+"\n"))
}

// ownFiles may lie in a directory that holds no node yet.
func (cfg Config) ownFiles() []string {
	return []string{SecretFile, SeatFile, filepath.Base(cfg.secretPath())}
}

func (cfg Config) labels() map[string]string {
	labels := map[string]string{
		node.HTTPLabel: cfg.AdvertiseHTTP, node.SeamLabel: cfg.AdvertiseSeam, raftstore.FormatLabel: rowFormat,
	}
	if cfg.Mode != "" {
		labels[node.ModeLabel] = cfg.Mode
	}
	if cfg.Manifest != nil {
		labels[node.ManifestLabel] = node.ManifestValue(cfg.Manifest.m)
	}
	for _, p := range cfg.Peers {
		label, value := node.PeerLabel(p.Name, p.DID, p.Addresses)
		labels[label] = value
	}
	return labels
}

// advertised returns the address that others are told: the given one, or else
// the one listened on, with the port that it got.
func advertised(given, listen, bound string) string {
	if given != "" {
		return given
	}
	host, _, _ := net.SplitHostPort(listen)
	return net.JoinHostPort(host, bound[strings.LastIndexByte(bound, ':')+1:])
}

func (cfg Config) at(point string) {
	if cfg.At != nil {
		cfg.At(point)
	}
}
