package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// A Printer writes a command's result, for a person or as JSON.
type Printer struct {
	Cmd  *cobra.Command
	JSON bool
}

// NewPrinter returns the printer of a command.
func NewPrinter(cmd *cobra.Command) *Printer {
	p := &Printer{Cmd: cmd}
	cmd.Flags().BoolVar(&p.JSON, "json", false, "print the result as JSON")
	return p
}

// Result prints v as one line of JSON if that was asked for, and otherwise calls plain.
func (p *Printer) Result(v any, plain func(w io.Writer)) error {
	var out bytes.Buffer
	if !p.JSON {
		plain(&out)
	} else if err := encodeJSON(&out, v); err != nil {
		return err
	}
	_, err := p.Cmd.OutOrStdout().Write(out.Bytes())
	return err
}

// Say prints v as JSON, or else one line.
func (p *Printer) Say(v any, format string, args ...any) error {
	return p.Result(v, func(w io.Writer) { fmt.Fprintln(w, terminal.Printable(fmt.Sprintf(format, args...))) })
}

// encodeJSON writes a door's message as REST gives it, and anything else by its tags.
func encodeJSON(w io.Writer, v any) error {
	if m, ok := v.(proto.Message); ok {
		b, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(m)
		if err != nil {
			return err
		}
		v = json.RawMessage(b)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// LocalTime writes a time in this machine's zone.
func LocalTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.DateTime)
}
