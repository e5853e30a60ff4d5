package serve

import (
	"encoding/json"
	"net/http"
	"net/http/pprof"
	"path"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell"
)

// A monitor serves the metrics port, which takes no seat.
type monitor struct {
	registry *prometheus.Registry
	mux      *http.ServeMux
	calls    *prometheus.HistogramVec
	server   *http.Server
}

func startMonitor(address string, profiles bool) (*monitor, error) {
	ln, err := listen("--metrics", address)
	if err != nil {
		return nil, err
	}
	m := &monitor{
		registry: prometheus.NewRegistry(),
		calls: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "cellward_door_seconds",
			Help:    "How long calls at this node's door took, with any wait that the caller asked for.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}, []string{"method", "code"}),
	}
	m.registry.MustRegister(m.calls, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	if profiles {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	m.mux = mux
	m.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = m.server.Serve(ln) }() // until close
	return m, nil
}

func (m *monitor) observe(method string, err error, took time.Duration) {
	m.calls.WithLabelValues(path.Base(method), status.Code(err).String()).Observe(took.Seconds())
}

func (m *monitor) close() { _ = m.server.Close() }

// serveStateHash adds a page that, like a profile, is too costly to offer by default.
func (m *monitor) serveStateHash(node *cell.Node) {
	m.mux.HandleFunc("GET /debug/state", func(w http.ResponseWriter, _ *http.Request) {
		hash, err := node.StateHash()
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(hash) // fails only if the caller has gone
	})
}
