package nodestat

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cell/internal/kernel/cluster"
)

// GetStats implements StatsServiceServer.
func (c *Collector) GetStats(context.Context, *GetStatsRequest) (*GetStatsResponse, error) {
	own := c.report()
	stats := &GetStatsResponse{Refused: own.Refused, From: own.From, Took: own.Took[:]}
	if own.Disk != nil {
		stats.DiskUsed, stats.DiskFree = own.Disk.Used, own.Disk.Free
	}
	return stats, nil
}

// ask returns the report of another node. One that answers, but has no such service, is up and reports nothing.
func (c *Collector) ask(ctx context.Context, id string) (report, error) {
	get := func(ctx context.Context, node grpc.ClientConnInterface) (*GetStatsResponse, error) {
		return NewStatsServiceClient(node).GetStats(ctx, &GetStatsRequest{})
	}
	stats, err := cluster.AtNode(ctx, c.Cluster, id, patience, get)
	if status.Code(err) == codes.Unimplemented {
		return report{}, nil
	} else if err != nil {
		return report{}, err
	}
	r := report{Counts: Counts{Refused: stats.Refused, From: stats.From}}
	copy(r.Took[:], stats.Took)
	if stats.DiskUsed+stats.DiskFree > 0 {
		r.Disk = &Disk{Used: stats.DiskUsed, Free: stats.DiskFree}
	}
	return r, nil
}
