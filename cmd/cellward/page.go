package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

func newPage() *cobra.Command {
	return talks(&cobra.Command{
		Use:   "page",
		Short: "Print a one-time link to the cell's page",
		Long:  "Print a link that opens the page with a seat like yours. It works once, and replaces any that your seat made before.",
		Args:  takes(),
	}, func(ctx context.Context, s session, _ []string) error {
		link, err := s.CreateLink(ctx, &cellwardv1.CreateLinkRequest{})
		if status.Code(err) == codes.PermissionDenied {
			return fmt.Errorf("%w: only a person's own seat makes a link; use `cellward login`", err)
		} else if err != nil {
			return err
		}
		url := linkURL(s.CurrentURL(), link)
		fmt.Fprintf(s.cmd.ErrOrStderr(), "Whoever opens this first, by %s, is seated as you. It works at any of the cell's doors.\n", localTime(link.ExpiresAt))
		return s.result(map[string]any{"url": url, "expires_at": link.ExpiresAt.AsTime()}, func(w io.Writer) { fmt.Fprintln(w, oneLine(url)) })
	})
}

// linkURL puts the code in the fragment, which a browser sends to no server or proxy.
func linkURL(door string, link *cellwardv1.Link) string {
	if !strings.Contains(door, "://") {
		door = "http://" + door
	}
	return strings.TrimRight(door, "/") + "/#link=" + link.Code
}

func ownersLink(ctx context.Context, c *local.Cell, out *printer) (string, error) {
	s, err := seated(c, out)
	if err != nil {
		return "", err
	}
	defer s.Close()
	link, err := s.CreateLink(ctx, &cellwardv1.CreateLinkRequest{})
	if err != nil {
		return "", fmt.Errorf("make a link to the page: %w", err)
	}
	return linkURL(s.CurrentURL(), link), nil
}
