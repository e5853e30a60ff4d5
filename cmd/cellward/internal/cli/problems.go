package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// Problems says whether people are suspended, which names match nothing, what a cell's nodes lack, which of its servers
// and notifiers fail and which watches are red, a line for each.
func (s Session) Problems(ctx context.Context, c *cellwardv1.Cell) ([]string, error) {
	servers, err := s.servers(ctx)
	if err != nil {
		return nil, err
	}
	lines, err := s.suspended(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings {
		lines = append(lines, "Warning: "+terminal.OneLine(warning))
	}
	var lacks []string
	lacking := make(map[string][]string)
	for _, n := range c.Nodes {
		for _, lack := range n.Lacks {
			lacking[lack] = append(lacking[lack], n.Name)
			if !slices.Contains(lacks, lack) {
				lacks = append(lacks, lack)
			}
		}
	}
	for _, lack := range lacks {
		lines = append(lines, fmt.Sprintf("On %s: %s", strings.Join(lacking[lack], ", "), terminal.OneLine(lack)))
	}
	for _, server := range servers {
		if server.Rung == "unhealthy" {
			lines = append(lines, strings.TrimSuffix(terminal.OneLine("Server "+server.Name+" is unhealthy: "+server.Why), ":"))
		}
	}
	notifiers, _ := s.ListNotifiers(ctx, &cellwardv1.ListNotifiersRequest{}) // Any other seat has the watch.
	for _, n := range notifiers.GetNotifiers() {
		if n.Error != "" {
			lines = append(lines, terminal.OneLine("Notifier "+n.Name+" is failing: "+n.Error))
		}
	}
	watches, err := s.watches(ctx)
	if status.Code(err) == codes.PermissionDenied { // the seat is below the universe
		return lines, nil
	}
	for _, w := range watches {
		lines = append(lines, describeReds(w)...)
	}
	return lines, err
}
