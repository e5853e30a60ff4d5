package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/gateway/toolserver"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// NewMCP returns `cellward mcp`.
func NewMCP() *cobra.Command {
	var config bool
	cmd := withSession(&cobra.Command{
		Use:   "mcp NAME",
		Short: "Serve a toolset as an MCP server on standard input and output",
		Long: "Serve a toolset to the MCP client that runs this command, and fail over between the cell's nodes. " +
			"Given a person's seat, it makes a token that can never say Yes, and uses only that.",
		Example: "  cellward mcp desk --config",
		Args:    command.Takes(aToolset),
	}, func(ctx context.Context, s Session, args []string) error {
		set, err := s.GetToolset(ctx, &cellwardv1.GetToolsetRequest{Name: args[0]})
		if err != nil {
			return err
		}
		if config {
			return printConfig(s, set.Name)
		}
		return serveToolset(ctx, s, set)
	})
	cmd.Flags().BoolVar(&config, "config", false, "print the block for a client's settings, and serve nothing")
	return cmd
}

func serveToolset(ctx context.Context, s Session, set *cellwardv1.Toolset) error {
	cell := s.Client
	if !s.claims.script {
		// What an agent does is not done in person.
		issued, err := s.CreateToken(ctx, &cellwardv1.CreateTokenRequest{Label: "mcp", Grants: []string{"write"}})
		if err != nil {
			return fmt.Errorf("make a token for toolset %s: %w", set.Name, err)
		}
		defer revokeQuietly(context.WithoutCancel(ctx), s, issued.Id)
		narrowed, err := s.where.dialAs(issued.Token)
		if err != nil {
			return err
		}
		defer narrowed.Close()
		cell = narrowed
	}
	streams := &mcp.IOTransport{Reader: io.NopCloser(s.Cmd.InOrStdin()), Writer: keptOpen{s.Cmd.OutOrStdout()}}
	return toolserver.New(cell, set.Name).Run(ctx, streams)
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// revokeQuietly ends a token that would in any case end with the session's seat.
func revokeQuietly(ctx context.Context, s Session, id string) {
	_, _ = s.RevokeSeat(ctx, &cellwardv1.RevokeSeatRequest{Id: id})
}

// printConfig names every file by its whole path, since a client starts its servers wherever it likes.
func printConfig(s Session, name string) error {
	where, err := s.where.resolve()
	if err != nil {
		return err
	}
	if s.where.seatFile == "" && os.Getenv("CELLWARD_SEAT") != "" { // or the block would have some other seat
		return errors.New("a client will not have CELLWARD_SEAT; put the token in a file, and give --seat-file")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"mcp", name, "--url", strings.Join(where.URLs, ",")}
	for _, flag := range [][2]string{{"--seat-file", where.SeatFile}, {"--ca-file", where.CAFile}} {
		if flag[1] == "" {
			continue
		}
		path, err := filepath.Abs(flag[1])
		if err != nil {
			return err
		}
		args = append(args, flag[0], path)
	}
	server := map[string]any{"command": program, "args": args}
	out := json.NewEncoder(s.Cmd.OutOrStdout())
	out.SetIndent("", "  ")
	return out.Encode(map[string]any{"mcpServers": map[string]any{name: server}})
}
