package watch

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

// view reads the metrics for a seat that sees the whole cell.
func (s *Service) view(ctx context.Context, read func(gauge) error) error {
	if !rpc.From(ctx).Sees(string(s.Cell().Scope)) {
		return rpc.ErrNotConfirmed
	}
	return s.Store.View(ctx, func(tx *raftstore.Tx) error { return read(newGauge(tx, s.stats.Last())) })
}

// ListWatches implements cellwardv1.WatchServiceServer.
func (s *Service) ListWatches(
	ctx context.Context, req *cellwardv1.ListWatchesRequest,
) (*cellwardv1.ListWatchesResponse, error) {
	page := &cellwardv1.ListWatchesResponse{}
	return page, s.view(ctx, func(g gauge) (err error) {
		var all []*cellwardv1.Watch
		for _, w := range All(g.tx) {
			r := g.read(w.Metric)
			shown := &cellwardv1.Watch{
				Name: w.Name, Metric: w.Metric, Comparison: w.Comparison, Threshold: w.Threshold,
				Grace: durationpb.New(time.Duration(w.Grace)),
				State: w.colour(r), Value: r.value, Words: r.words, BuiltIn: w.isBuiltIn(),
				Owner: w.Owner(), Remedies: s.remedies(g.tx, w.Name),
			}
			for _, r := range w.Reds {
				shown.Reds = append(shown.Reds, &cellwardv1.Red{
					Subject: r.Subject, Words: r.Words, Marker: r.Marker, Since: rpc.Time(r.Since),
				})
			}
			all = append(all, shown)
		}
		page.Watches, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.Watch).GetName)
		return err
	})
}

// ListWatchMetrics implements cellwardv1.WatchServiceServer.
func (s *Service) ListWatchMetrics(
	ctx context.Context, req *cellwardv1.ListWatchMetricsRequest,
) (*cellwardv1.ListWatchMetricsResponse, error) {
	page := &cellwardv1.ListWatchMetricsResponse{}
	return page, s.view(ctx, func(g gauge) (err error) {
		var all []*cellwardv1.WatchMetric
		for _, name := range metricNames() {
			r := g.read(name)
			all = append(all, &cellwardv1.WatchMetric{Name: name, About: metrics[name].about, Value: r.value, Words: r.words})
		}
		page.Metrics, page.NextPageToken, err = rpc.PageByName(req, all, (*cellwardv1.WatchMetric).GetName)
		return err
	})
}

// SetWatch implements cellwardv1.WatchServiceServer.
func (s *Service) SetWatch(ctx context.Context, req *cellwardv1.SetWatchRequest) (*cellwardv1.Hold, error) {
	w := request{name: req.Name, metric: req.Metric, comparison: req.Comparison, threshold: req.Threshold}
	if req.Grace != nil {
		w.grace = new(req.Grace.AsDuration())
	}
	return s.set.AtDoor(ctx, w.whole)
}

// RemoveWatch implements cellwardv1.WatchServiceServer.
func (s *Service) RemoveWatch(ctx context.Context, req *cellwardv1.RemoveWatchRequest) (*cellwardv1.Hold, error) {
	return s.remove.AtDoor(ctx, func(*raftstore.Tx) (named, error) { return named{rpc.Name(req.Name)}, nil })
}
