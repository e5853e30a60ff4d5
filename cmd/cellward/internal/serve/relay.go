package serve

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/seam"
)

// NewRelayCommand returns `cellward relay`.
func NewRelayCommand() *cobra.Command {
	var cfg seam.RelayConfig
	cmd := &cobra.Command{
		Use:   "relay DID DID…",
		Short: "Join cells that can each reach this machine, but not each other",
		Long: `Pass connections between the cells whose DIDs are given, and no others. Each of two cells gives
relay://HOST:PORT as the other's address. The relay cannot read what it passes, and keeps nothing.`,
		Example: "  cellward relay --listen 0.0.0.0:4900 $DID_OF_ONE $DID_OF_TWO",
		Args: func(_ *cobra.Command, args []string) error {
			for _, text := range command.SplitList(strings.Join(args, ",")) {
				cell, err := did.Parse(text)
				if err != nil {
					return command.Usagef("%w; `cellward status` gives a cell's", err)
				}
				cfg.Cells = append(cfg.Cells, cell)
			}
			if len(cfg.Cells) < 2 {
				return command.Usagef("relay needs the DIDs of at least two cells")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			limitMemory()
			cfg.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			relay, err := seam.ListenRelay(cfg)
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			cfg.Logger.Info("relaying", "address", relay.Addr(), "cells", len(cfg.Cells))
			<-cmd.Context().Done()
			return relay.Close()
		},
	}
	cmd.Flags().StringVar(&cfg.Listen, "listen", "127.0.0.1:4900", "the address that cells dial (UDP and TCP)")
	return cmd
}
