package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/cellward/cellward/cmd/cellward/internal/terminal"
)

// A printer writes a command's result, for a person or as JSON.
type printer struct {
	cmd  *cobra.Command
	json bool
}

func newPrinter(cmd *cobra.Command) *printer {
	p := &printer{cmd: cmd}
	cmd.Flags().BoolVar(&p.json, "json", false, "print the result as JSON")
	return p
}

// result prints v as one line of JSON if that was asked for, and otherwise calls plain.
func (p *printer) result(v any, plain func(w io.Writer)) error {
	var out bytes.Buffer
	if !p.json {
		plain(&out)
	} else if err := encodeJSON(&out, v); err != nil {
		return err
	}
	_, err := p.cmd.OutOrStdout().Write(out.Bytes())
	return err
}

// say prints v as JSON, or else one line.
func (p *printer) say(v any, format string, args ...any) error {
	return p.result(v, func(w io.Writer) { fmt.Fprintln(w, terminal.Printable(fmt.Sprintf(format, args...))) })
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

// oneLine is printable for text that must not start a line of its own.
func oneLine(text string) string { return terminal.Printable(strings.Join(strings.Fields(text), " ")) }

func shorten(text string, most int) string {
	if runes := []rune(oneLine(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return oneLine(text)
}

// table prints rows in columns. Each cell is made one printable line.
func table(w io.Writer, rows [][]string) {
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, oneLine(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush()
	for line := range strings.Lines(out.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

func localTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.DateTime)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
