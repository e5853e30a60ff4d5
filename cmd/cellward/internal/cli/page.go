package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewPage returns `cellward page`.
func NewPage() *cobra.Command {
	return withSession(&cobra.Command{
		Use:   "page",
		Short: "Print a one-time link to the cell's page",
		Long: "Print a link that opens the page with a seat like yours. It works once, " +
			"and replaces any that your seat made before.",
		Args: command.Takes(),
	}, func(ctx context.Context, s Session, _ []string) error {
		link, err := s.CreateLink(ctx, &cellwardv1.CreateLinkRequest{})
		if status.Code(err) == codes.PermissionDenied {
			return fmt.Errorf("%w: only a person's own seat makes a link; use `cellward login`", err)
		} else if err != nil {
			return err
		}
		url := LinkURL(s.CurrentURL(), link)
		fmt.Fprintf(s.Cmd.ErrOrStderr(),
			"Whoever opens this first, by %s, is seated as you. It works at any of the cell's doors.\n",
			command.LocalTime(link.ExpiresAt))
		return s.Result(map[string]any{"url": url, "expires_at": link.ExpiresAt.AsTime()}, func(w io.Writer) {
			fmt.Fprintln(w, terminal.OneLine(url))
		})
	})
}

// LinkURL puts the code in the fragment, which a browser sends to no server or proxy.
func LinkURL(door string, link *cellwardv1.Link) string {
	if !strings.Contains(door, "://") {
		door = "http://" + door
	}
	return strings.TrimRight(door, "/") + "/#link=" + link.Code
}
