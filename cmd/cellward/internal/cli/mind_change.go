package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/cellward/cellward/cmd/cellward/internal/command"
	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const aMind = "a mind's name"

func newMindAdd() *cobra.Command {
	var (
		req       cellwardv1.AddMindRequest
		headers   []string
		extraBody string
		timeout   time.Duration
	)
	cmd := holding(&cobra.Command{
		Use: "add NAME URL MODEL", Short: "Add a mind, or replace the one of that name",
		Example: `  cellward mind add local http://127.0.0.1:11434/v1 qwen3 --context-tokens 32768 --yes`,
		Args:    command.Takes(aMind, "its server's URL, or '$VARIABLE' for a variable that has it", "the model's name"),
	}, func(ctx context.Context, s Session, args []string) (h *cellwardv1.Hold, err error) {
		req.Name, req.Url, req.Model = args[0], args[1], args[2]
		if variable, ok := strings.CutPrefix(req.Url, "$"); ok {
			req.Url, req.UrlEnv = "", variable
		}
		req.Timeout = durationpb.New(timeout)
		req.HeadersEnv, err = readHeaders(headers)
		if err != nil {
			return nil, err
		}
		if extraBody != "" {
			req.ExtraBody = new(structpb.Struct)
			if req.ExtraBody.UnmarshalJSON([]byte(extraBody)) != nil {
				return nil, command.Usagef(`--extra-body takes a JSON object, such as '{"temperature": 0}'`)
			}
		}
		return s.AddMind(ctx, &req)
	})
	f := cmd.Flags()
	f.StringVar(&req.Api, "api", "", "openai, responses or anthropic (default: the one that the URL suggests)")
	f.StringVar(&req.KeyEnv, "key-env", "", "the nodes' variable that has the key (default: the maker's, at its own host)")
	f.StringArrayVar(&headers, "header-env", nil, headerEnvUsage)
	f.StringVar(&extraBody, "extra-body", "", "a JSON object to merge into each request")
	f.Float64Var(&req.UsdPerMtokIn, "usd-per-mtok-in", 0, "the price of a million tokens of input")
	f.Float64Var(&req.UsdPerMtokOut, "usd-per-mtok-out", 0, "the price of a million tokens of output")
	f.Float64Var(&req.UsdPerMtokCacheRead, "usd-per-mtok-cache-read", 0, "the price of input that was cached")
	f.Float64Var(&req.UsdPerMtokCacheWrite, "usd-per-mtok-cache-write", 0, "the price of input that is put in the cache")
	f.Uint32Var(&req.MaxTokens, "max-tokens", 0, "the limit of one answer, thinking included")
	f.Uint32Var(&req.ContextTokens, "context-tokens", 0, "how much the model reads at once; more is trimmed")
	f.Uint32Var(&req.Concurrency, "concurrency", 0, "how many calls it has at once (default 256)")
	f.DurationVar(&timeout, "timeout", 0, "how long its server may be silent (default 10m)")
	return cmd
}

const headerEnvUsage = "HEADER=VARIABLE: send this header, with the value of the nodes' variable; repeatable"

func readHeaders(pairs []string) (map[string]string, error) {
	variables := make(map[string]string)
	for _, pair := range pairs {
		header, variable, ok := strings.Cut(pair, "=")
		if !ok { // what was given may be the secret itself, so it is not repeated
			return nil, command.Usagef("--header-env takes a header and a variable's name, as Authorization=DOCS_TOKEN")
		}
		variables[header] = variable
	}
	return variables, nil
}

func newMindRm() *cobra.Command {
	return holding(&cobra.Command{
		Use: "rm NAME", Short: "Take away a mind that no body names", Args: command.Takes(aMind),
	}, func(ctx context.Context, s Session, args []string) (*cellwardv1.Hold, error) {
		return s.RemoveMind(ctx, &cellwardv1.RemoveMindRequest{Name: args[0]})
	})
}

func newMindCheck() *cobra.Command {
	return withSession(&cobra.Command{
		Use: "check NAME", Short: "Make a few small calls to a mind, and say what works and what to set",
		Args: command.Takes(aMind),
	}, func(ctx context.Context, s Session, args []string) error {
		result, err := s.CheckMind(ctx, &cellwardv1.CheckMindRequest{Name: args[0]})
		if err != nil {
			return err
		}
		err = s.Result(result, func(w io.Writer) {
			var rows [][]string
			for _, f := range result.Findings {
				rows = append(rows, []string{f.Name, f.Outcome, f.Words})
			}
			terminal.Table(w, rows)
		})
		if err == nil && !result.Works {
			return errors.New("not all of it works")
		}
		return err
	})
}
