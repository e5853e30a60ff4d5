package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewMark returns `cellward mark`.
func NewMark() *cobra.Command {
	var req cellwardv1.CreateMarkerRequest
	var declare, kinds bool
	cmd := withSession(&cobra.Command{
		Use:   "mark KIND WORDS…",
		Short: "Set a marker, which wakes whatever is interested in its kind",
		Example: `  cellward mark observation the disk is 90% full
  cellward mark --declare deploy a release went out
  cellward mark --kinds`,
		Args: func(_ *cobra.Command, args []string) error {
			if kinds && (declare || len(args) > 0) {
				return errors.New("--kinds only lists, and takes nothing else")
			} else if !kinds && len(args) < 2 {
				return errors.New("mark needs a kind and some words; `cellward mark --kinds` lists the kinds")
			}
			return nil
		},
	}, func(ctx context.Context, s Session, args []string) (err error) {
		if kinds {
			return s.listMarkerKinds(ctx)
		}
		if req.Words, err = joinWords(args[1:]); err != nil {
			return err
		}
		req.Kind = args[0]
		if declare {
			kind, err := s.DeclareMarkerKind(ctx, &cellwardv1.DeclareMarkerKindRequest{Name: req.Kind, About: req.Words})
			if err != nil {
				return err
			}
			return s.Say(kind, "The kind %s is declared.", kind.Name)
		}
		m, err := s.CreateMarker(ctx, &req)
		if err != nil {
			return err
		}
		return s.Say(m, "Marked %s %s.", m.Kind, m.Id)
	})
	f := cmd.Flags()
	f.StringVar(&req.Parent, "parent", "", "the marker that it lies beneath; by default it is an origin")
	f.StringVar(&req.Scope, "scope", "", "its level")
	f.BoolVar(&declare, "declare", false, "set no marker, but add KIND to the vocabulary, with WORDS as its meaning")
	f.BoolVar(&kinds, "kinds", false, "list the kinds")
	return cmd
}

func (s Session) listMarkerKinds(ctx context.Context) error {
	kinds, err := allPages(func(token string) (*cellwardv1.ListMarkerKindsResponse, error) {
		return s.ListMarkerKinds(ctx, &cellwardv1.ListMarkerKindsRequest{PageSize: largestPage, PageToken: token})
	}, (*cellwardv1.ListMarkerKindsResponse).GetKinds)
	if err != nil {
		return err
	}
	return s.Result(&cellwardv1.ListMarkerKindsResponse{Kinds: kinds}, func(w io.Writer) {
		rows := [][]string{{"KIND", "SET BY", "MEANING"}}
		for _, k := range kinds {
			rows = append(rows, []string{k.Name, map[bool]string{true: "anyone", false: "the kernel"}[k.Markable], k.About})
		}
		terminal.Table(w, rows)
	})
}
