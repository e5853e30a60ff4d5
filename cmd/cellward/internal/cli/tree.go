package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewTree returns `cellward tree`.
func NewTree() *cobra.Command {
	var req cellwardv1.GetTreeRequest
	var limit uint
	cmd := withSession(&cobra.Command{
		Use:   "tree [MARKER]",
		Short: "Show why things happened: each origin, and what lies beneath it",
		Long:  "Show the newest origins as trees of markers. Given a marker, show what lies beneath that one.",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, s Session, args []string) (err error) {
		req.Parent = strings.Join(args, "")
		all := &cellwardv1.GetTreeResponse{}
		all.Markers, all.NextPageToken, err = firstPages(limit,
			func(size int32, token string) (*cellwardv1.GetTreeResponse, error) {
				req.PageSize, req.PageToken = size, token
				return s.GetTree(ctx, &req)
			}, (*cellwardv1.GetTreeResponse).GetMarkers)
		if err != nil {
			return err
		}
		roots := all.Markers
		if req.Parent != "" && !s.JSON {
			root, err := s.GetMarker(ctx, &cellwardv1.GetMarkerRequest{Id: req.Parent})
			if err != nil {
				return err
			}
			root.Children, root.More, roots = all.Markers, false, []*cellwardv1.Marker{root}
		}
		defer mentionMore(s.Cmd, all.NextPageToken)
		return s.Result(all, func(w io.Writer) {
			if len(roots) == 0 {
				fmt.Fprintln(w, "No markers.")
			}
			for _, m := range roots {
				s.printMarker(w, m, "", "")
			}
		})
	})
	f := cmd.Flags()
	f.StringVar(&req.Kind, "kind", "", "only origins of this kind, such as intention")
	f.StringVar(&req.Scope, "scope", "", "only markers within this scope")
	f.UintVar(&limit, "limit", 20, "list at most this many; 0 lists all")
	return cmd
}

// printMarker prints a marker after branch, and all beneath it after indent.
func (s Session) printMarker(w io.Writer, m *cellwardv1.Marker, branch, indent string) {
	about := strings.Trim(m.Status+", "+m.By, ", ")
	fmt.Fprintf(w, "%s%s %s: %s", branch, terminal.OneLine(m.Kind), terminal.OneLine(m.Id), terminal.Shorten(m.Words, 80))
	if about != "" {
		fmt.Fprintf(w, " (%s)", terminal.OneLine(about))
	}
	fmt.Fprintln(w)
	var notes []string
	if m.Stop != "" {
		notes = append(notes, "stop: "+terminal.OneLine(m.Stop)+s.where.again(true))
	}
	if m.More {
		notes = append(notes, "more: "+s.where.command("tree", m.Id))
	}
	for _, note := range notes {
		stem := "│  "
		if len(m.Children) == 0 {
			stem = "   "
		}
		fmt.Fprintln(w, indent+stem+note)
	}
	for i, child := range m.Children {
		if i < len(m.Children)-1 {
			s.printMarker(w, child, indent+"├─ ", indent+"│  ")
		} else {
			s.printMarker(w, child, indent+"└─ ", indent+"   ")
		}
	}
}
