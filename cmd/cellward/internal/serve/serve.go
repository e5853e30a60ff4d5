// Package serve is `cellward serve`, which runs one node.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/gateway"
)

// A node that is told to stop has leaveTimeout to finish its tool calls and hand over
// the lead, and then drainTimeout for the calls at its door.
const (
	leaveTimeout = 8 * time.Second
	drainTimeout = 5 * time.Second
)

// NewCommand returns `cellward serve`.
func NewCommand(version string) *cobra.Command {
	flags := flagValues{version: version}
	cmd := &cobra.Command{
		Use:   "serve --dir DIR",
		Short: "Run one node of a cell",
		Long: `Run one node of a cell. Every flag can also be given as CELLWARD_<FLAG>.

On an empty directory, with no --join and no secret yet, the node founds a cell and
writes DIR/owner.seat. Otherwise it waits to join, or for "cellward init".`,
		Args: command.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return command.WrongUsage(err)
			}
			if err := flags.complete(cmd.Flags()); err != nil {
				return command.WrongUsage(err)
			}
			log, err := flags.logger(cmd.ErrOrStderr())
			if err != nil {
				return command.WrongUsage(err)
			}
			if err := run(cmd.Context(), &flags, log); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	flags.declare(cmd.Flags())
	return cmd
}

// run takes all that can be refused before the node opens its directory.
func run(ctx context.Context, f *flagValues, log *slog.Logger) (err error) {
	limitMemory()
	f.node.Logger, f.door.Logger = log, log
	if err := f.route.Use(); err != nil {
		return err
	}
	if f.node.Traces, err = readTraces(ctx); err != nil {
		return command.WrongUsage(err)
	}
	if f.gate != "" {
		f.node.At = atGate(f.gate, f.node.Node)
	}
	if f.stall != "" {
		f.node.At = atStall(f.stall, f.node.Cell, f.node.Node)
	}
	if f.manifest != "" {
		if f.node.Manifest, err = command.LoadManifest(f.manifest); err != nil {
			return err
		}
	}
	if f.tlsCert != "" {
		if f.door.TLS, err = gateway.LoadTLS(f.tlsCert, f.tlsKey, log); err != nil {
			return err
		}
	}
	ln, err := listen("--http", f.http)
	if err != nil {
		return err
	}
	defer ln.Close()
	host, _, _ := net.SplitHostPort(f.http)
	f.node.AdvertiseHTTP = cmp.Or(f.node.AdvertiseHTTP,
		net.JoinHostPort(host, strconv.Itoa(ln.Addr().(*net.TCPAddr).Port)))
	f.node.PageURL = f.door.PublicURL
	if f.node.PageURL == "" && f.tlsCert != "" {
		f.node.PageURL = "https://" + f.node.AdvertiseHTTP
	}
	f.door.Hosts = []string{f.http, f.node.AdvertiseHTTP}

	var monitor *monitor
	if f.metrics != "" {
		if monitor, err = startMonitor(f.metrics, f.pprof); err != nil {
			return err
		}
		defer monitor.close()
		f.door.Observe = monitor.observe
	}

	node, err := cell.Open(ctx, f.node)
	if err != nil {
		return err
	}
	if monitor != nil {
		monitor.registry.MustRegister(node.Metrics())
		if f.pprof {
			monitor.serveStateHash(node)
		}
	}
	door, err := gateway.Serve(ln, node, f.door)
	if err != nil {
		return errors.Join(err, node.Close())
	}
	log.Info("serving", "door", ln.Addr().String(), "dir", f.node.Dir, "version", f.version)

	select {
	case <-ctx.Done():
		log.Info("stopping")
	case <-node.Done():
	}
	within := func(limit time.Duration, stop func(context.Context)) {
		if node.Err() != nil {
			limit = 0 // no call can finish
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		stop(ctx)
	}
	within(leaveTimeout, node.Leave)
	within(drainTimeout, door.Shutdown)
	closeErr := node.Close()
	return cmp.Or(node.Err(), closeErr)
}

func listen(flag, address string) (net.Listener, error) {
	ln, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use; stop what has it, or choose another with %s", address, flag)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return ln, nil
}
