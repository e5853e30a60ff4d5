package mcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cellward/cellward/cell/internal/client/schema"
)

// A Tool is one that the server offers.
type Tool struct {
	Name, Description string
	Schema            []byte // of its arguments, with the server's own numbers and order
	Whole             []byte // its definition, without secrets; nil past 2 MiB
	Digest            string // SHA-256 in hex of the whole definition, whatever its order or spacing
	ReadOnly          bool   // as the server marks it
	Unusable          string // why it can never be called, if so
	Repeatable        bool   // the server marks it read-only or idempotent
}

// Tools lists every tool, in the server's order. It always asks the server, so
// it is also the probe of its health.
func (l *Link) Tools(ctx context.Context) ([]Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var tools []Tool
	digests, cursors := map[string]string{}, map[string]bool{}
	for cursor, size := "", 0; ; {
		cursors[cursor] = true
		page, err := l.page(ctx, cursor)
		if err != nil {
			return nil, fmt.Errorf("list the server's tools: %w", l.explain(err))
		}
		for _, definition := range page.Tools {
			size += len(definition)
			tool, err := l.readTool(definition)
			if err != nil {
				return nil, err
			}
			if digest, seen := digests[tool.Name]; !seen {
				digests[tool.Name], tools = tool.Digest, append(tools, tool)
			} else if digest != tool.Digest {
				return nil, fmt.Errorf("the server lists two different tools named %q", tool.Name)
			}
		}
		cursor = page.NextCursor
		switch {
		case len(tools) > maxTools || size > maxListing:
			return nil, fmt.Errorf("the server lists more than %d tools, or %d MiB of them", maxTools, maxListing>>20)
		case cursor == "":
			return tools, nil
		case cursors[cursor] || len(cursors) == maxPages:
			return nil, errors.New("the server's list of tools never ends")
		}
	}
}

type page struct {
	Tools      []json.RawMessage
	NextCursor string
}

func (l *Link) page(ctx context.Context, cursor string) (page, error) {
	var p page
	if err := l.Err(); err != nil {
		return p, err
	}
	ctx, x := withExchange(ctx)
	_, err := l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursorMark + cursor})
	switch response := x.response.Load(); {
	case x.busy.Load() != nil:
		err = x.busy.Load()
	case response != nil && response.Error != nil:
		err = response.Error
	case response != nil:
		err = json.Unmarshal(response.Result, &p)
	case err == nil:
		err = errors.New("its answer could not be read")
	}
	return p, err
}

// The SDK answers from a cache for as long as the server allows, and has no
// switch for that. A marked cursor misses the cache; the mark comes off before
// the request is sent and the page is stored.
const cursorMark = "\x00"

func unmarkCursor(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if params, ok := req.GetParams().(*sdk.ListToolsParams); ok {
			params.Cursor = strings.TrimPrefix(params.Cursor, cursorMark)
		}
		return next(ctx, method, req)
	}
}

func (l *Link) readTool(definition []byte) (Tool, error) {
	var t struct {
		Name, Description string
		InputSchema       json.RawMessage
		Annotations       any
	}
	var whole any
	dec := json.NewDecoder(bytes.NewReader(definition))
	dec.UseNumber()
	if dec.Decode(&whole) != nil || json.Unmarshal(definition, &t) != nil || t.Name == "" {
		return Tool{}, errors.New("the server lists a tool whose name or description cannot be read")
	}
	sum := sha256.Sum256(encode(whole))
	hints, _ := t.Annotations.(map[string]any) // whatever is not plainly true promises nothing
	return Tool{
		Name: t.Name, Description: l.secrets.redact(t.Description), Schema: t.InputSchema, Digest: hex.EncodeToString(sum[:]),
		Whole:      l.whole(definition),
		Unusable:   l.unusable(sum, t.InputSchema),
		ReadOnly:   hints["readOnlyHint"] == true,
		Repeatable: hints["readOnlyHint"] == true || hints["idempotentHint"] == true,
	}, nil
}

// unusable says what is wrong with a tool's schema. It compiles each definition once, and not at every listing.
func (l *Link) unusable(definition [sha256.Size]byte, text []byte) string {
	l.checking.Lock()
	defer l.checking.Unlock()
	why, checked := l.checked[definition]
	if checked {
		return why
	}
	if _, err := schema.OfTool(text); err != nil {
		why = "its schema cannot be used: " + l.secrets.redact(err.Error())
	}
	if l.checked == nil || len(l.checked) > 2*maxTools {
		l.checked = make(map[[sha256.Size]byte]string)
	}
	l.checked[definition] = why
	return why
}
