package serve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/gateway"
)

type flagValues struct {
	node cell.Config
	door gateway.Config

	route cell.Route

	version string // of this build

	hidden              string
	http, join, mode    string
	gate, stall         string
	manifest            string
	peers               []string
	tlsCert, tlsKey     string
	insecureHTTP        bool
	metrics             string
	pprof               bool
	logFormat, logLevel string
}

func (s *flagValues) declare(f *pflag.FlagSet) {
	f.SortFlags = false
	f.StringVar(&s.node.Dir, "dir", "", "the node's data (required)")
	f.StringVar(&s.node.Cell, "cell", "one", "the cell's name")
	f.StringVar(&s.node.Node, "node", "", "this node's name (default: the one it had, or the host name)")
	f.StringVar(&s.http, "http", command.DefaultHTTP, "the door: REST, gRPC and the feed")
	f.StringVar(&s.node.Cluster, "cluster", "127.0.0.1:4700", "between the nodes of this cell")
	f.StringVar(&s.node.Seam, "seam", "127.0.0.1:4800", "between cells (UDP and TCP)")
	f.StringVar(&s.node.AdvertiseHTTP, "advertise-http", "", "the door as others dial it (default: --http)")
	f.StringVar(&s.node.AdvertiseCluster, "advertise-cluster", "",
		"the cluster port as others dial it (default: --cluster)")
	f.StringVar(&s.node.AdvertiseSeam, "advertise-seam", "", "the seam as others dial it (default: --seam)")
	f.StringVar(&s.join, "join", "", "cluster addresses of the cell, with commas between; may include this node's")
	f.StringVar(&s.node.SecretFile, "secret-file", "", "the cell's secret (default: DIR/"+cell.SecretFile+")")
	f.StringArrayVar(&s.peers, "peer", nil, "a peer cell, as NAME=[DID@]HOST:PORT[,…]; repeatable")
	f.StringVar(&s.manifest, "manifest", "", "a manifest, applied with no hold when the cell first sees it")
	f.StringVar(&s.mode, "mode", "dev", "the universe's mode, dev or prod")
	f.IntVar(&s.door.KnockRate, "knock-rate", 100,
		"requests a second for each caller, with a burst of three times that; 0 is no ceiling")
	f.StringVar(&s.tlsCert, "tls-cert", "", "the door's certificate, reloaded when it changes")
	f.StringVar(&s.tlsKey, "tls-key", "", "the certificate's key")
	f.BoolVar(&s.insecureHTTP, "insecure-http", false, "allow a door off loopback without TLS")
	f.StringVar(&s.door.PublicURL, "public-url", "", "the door's address behind a proxy")
	f.StringVar(&s.hidden, "sandbox-hide", "", "more paths that no MCP server's command may reach, with colons between")
	command.DeclareRoute(f, &s.route)
	f.StringVar(&s.metrics, "metrics", "", "serve Prometheus metrics at this HOST:PORT")
	f.BoolVar(&s.pprof, "pprof", false, "serve /debug/pprof/ and /debug/state on the metrics port too")
	f.StringVar(&s.logFormat, "log-format", "text", "text or json")
	f.StringVar(&s.logLevel, "log-level", "info", "debug, info, warn or error")
	f.DurationVar(&s.node.ElectionTimeout, "election-timeout", 0,
		"how long a silent leader is waited for; raise it for slow disks or links (default 400ms)")
	f.Int64Var(&s.node.SnapshotBytes, "snapshot-bytes", 0, "how much log is written between snapshots (default 32 MiB)")
	f.StringVar(&s.gate, gateFlag, "", "")
	f.Lookup(gateFlag).Hidden = true
	f.StringVar(&s.stall, stallFlag, "", "")
	f.Lookup(stallFlag).Hidden = true
}

// readEnvironment sets each flag that the command line left out from
// CELLWARD_<FLAG>. Several peers have spaces or semicolons between them.
func readEnvironment(f *pflag.FlagSet) (err error) {
	f.VisitAll(func(flag *pflag.Flag) {
		name := "CELLWARD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		text := strings.TrimSpace(os.Getenv(name))
		if flag.Changed || flag.Hidden || text == "" {
			return
		}
		values := []string{text}
		if flag.Name == "peer" {
			values = strings.Fields(
				nextPeer.ReplaceAllString(strings.ReplaceAll(spacedComma.ReplaceAllString(text, ","), ";", " "), " $1"))
		}
		for _, value := range values {
			if problem := f.Set(flag.Name, value); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, problem))
			}
		}
	})
	return err
}

var (
	spacedComma = regexp.MustCompile(`\s*,\s*`)
	nextPeer    = regexp.MustCompile(`,([^,=\s]+=)`) // a comma will do between peers, too
)

// complete completes the configuration, and says what is wrong with it.
func (s *flagValues) complete(f *pflag.FlagSet) error {
	if f.Changed("mode") { // or a node that joins without the flag would turn prod into dev
		s.node.Mode = s.mode
	}
	s.node.Hidden = append(filepath.SplitList(s.hidden), s.tlsKey)
	s.node.Join = command.SplitList(s.join)
	for _, text := range s.peers {
		p, err := command.ParsePeer(text)
		if err != nil {
			return fmt.Errorf("--peer: %w", err)
		}
		s.node.Peers = append(s.node.Peers, p)
	}
	// A directory that cannot be read is reported when the node opens it.
	hadCell, hadNode, _ := cell.Inspect(s.node.Dir)
	if !f.Changed("cell") {
		s.node.Cell = cmp.Or(hadCell, s.node.Cell)
	}
	if !f.Changed("node") {
		host, _ := os.Hostname()
		s.node.Node = cmp.Or(hadNode, nodeNameOf(host))
	}

	for _, name := range []string{
		"http", "cluster", "seam", "advertise-http", "advertise-cluster", "advertise-seam", "metrics",
	} {
		if flag := f.Lookup(name); flag.Value.String() != flag.DefValue && !isHostPort(flag.Value.String()) {
			return fmt.Errorf("--%s is %q; it takes HOST:PORT", name, flag.Value)
		}
	}
	switch {
	case s.node.Dir == "":
		return errors.New("serve needs --dir, the directory for the node's data")
	case s.door.KnockRate < 0:
		return errors.New("--knock-rate must not be negative; 0 is no ceiling")
	case (s.tlsCert == "") != (s.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case s.tlsCert == "" && !s.insecureHTTP && !command.IsLoopback(s.http):
		return fmt.Errorf("the door at %s is off loopback, where seats would travel in clear; "+
			"give --tls-cert and --tls-key, or --insecure-http", s.http)
	case s.gate != "" && !command.IsLoopback(s.gate):
		return errors.New("--" + gateFlag + " is for `cellward drill` alone")
	case s.pprof && s.metrics == "":
		return errors.New("--pprof needs --metrics, whose port it shares")
	}
	return cmp.Or(s.door.Check(), s.node.Check(), s.route.Check())
}

var notInAName = regexp.MustCompile(`[^a-z0-9_-]`)

// nodeNameOf makes a host's name one that a node may have.
func nodeNameOf(host string) string {
	if net.ParseIP(host) == nil {
		host, _, _ = strings.Cut(host, ".")
	}
	name := notInAName.ReplaceAllString(strings.ToLower(host), "-")
	return cmp.Or(name[max(0, len(name)-48):], "node") // the end is what tells replicas apart
}

func isHostPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

func (s *flagValues) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level is %q; use debug, info, warn or error", s.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler
	switch s.logFormat {
	case "text":
		handler = slog.NewTextHandler(w, options)
	case "json":
		handler = slog.NewJSONHandler(w, options)
	default:
		return nil, fmt.Errorf("--log-format is %q; use text or json", s.logFormat)
	}
	return slog.New(handler).With("cell", s.node.Cell, "node", s.node.Node), nil
}
