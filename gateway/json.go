package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
)

var (
	jsonOut = protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}
	jsonIn  = protojson.UnmarshalOptions{RecursionLimit: jsonDepth}
)

// jsonCodec is the JSON of the REST doors, whatever Content-Type a request gives.
type jsonCodec struct{ runtime.JSONPb }

func (*jsonCodec) Marshal(v any) ([]byte, error) {
	b, err := jsonOut.Marshal(v.(proto.Message))
	if err != nil {
		return nil, err
	}
	return append(dropSpaces(b), '\n'), nil
}

// dropSpaces removes, in place, the spaces between the tokens of valid JSON. protojson
// varies them from one build to the next, on purpose. json.Compact would parse the
// text as well, which takes half as long again as writing it did.
func dropSpaces(text []byte) []byte {
	out := text[:0]
	var quoted, escaped bool
	for _, c := range text {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case c == ' ' && !quoted:
			continue
		}
		out = append(out, c)
	}
	return out
}

func (*jsonCodec) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(v any) error {
		body, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		return decodeJSON(body, v.(proto.Message))
	})
}

// decodeJSON reads a request. Its errors name the field at fault. An empty body
// is an empty object.
func decodeJSON(body []byte, req proto.Message) error {
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return fmt.Errorf("read the body: %w", err)
	}
	body = bytes.TrimSpace(body)
	if len(body) == 0 || jsonIn.Unmarshal(body, req) == nil {
		return nil
	}
	if !utf8.Valid(body) {
		return errors.New("the body is not UTF-8; save or send it as UTF-8")
	}
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return fmt.Errorf("the body is not JSON: %w", err)
	}
	// Go over it again a field at a time, to mend or name the one that failed.
	proto.Reset(req)
	fields := json.NewDecoder(bytes.NewReader(body))
	if open, _ := fields.Token(); open != json.Delim('{') {
		return errors.New("the body must be a JSON object")
	}
	seen := make(map[protoreflect.FieldDescriptor]bool)
	for fields.More() {
		name, _ := fields.Token()
		var value json.RawMessage
		if err := fields.Decode(&value); err != nil {
			return fmt.Errorf("the body is not JSON: %w", err)
		}
		field := fieldNamed(req.ProtoReflect().Descriptor(), name.(string))
		switch {
		case field == nil:
			return errors.New(unknownField(req.ProtoReflect().Descriptor(), name.(string)))
		case seen[field]:
			return fmt.Errorf("field %q is given twice", field.Name())
		case !setField(req.ProtoReflect(), field, value):
			return fmt.Errorf("field %q must be %s", field.Name(), describeField(field))
		}
		seen[field] = true
	}
	return nil
}

func setField(req protoreflect.Message, field protoreflect.FieldDescriptor, value json.RawMessage) bool {
	var text string
	if isDuration(field) && json.Unmarshal(value, &text) == nil {
		// People write "500ms" and "2m", as in a query, where protojson takes only seconds.
		if d, err := time.ParseDuration(text); err == nil {
			req.Set(field, protoreflect.ValueOfMessage(durationpb.New(d).ProtoReflect()))
			return true
		}
	}
	one := req.New().Interface()
	if jsonIn.Unmarshal(fmt.Appendf(nil, "{%q:%s}", field.Name(), value), one) != nil {
		return false
	}
	proto.Merge(req.Interface(), one)
	return true
}

func fieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if field := message.Fields().ByTextName(name); field != nil {
		return field
	}
	return message.Fields().ByJSONName(name)
}

func unknownField(message protoreflect.MessageDescriptor, name string) string {
	var known []string
	for i := range message.Fields().Len() {
		known = append(known, message.Fields().Get(i).TextName())
	}
	if len(known) == 0 {
		return fmt.Sprintf("unknown field %.64q; this door takes none", name)
	}
	return fmt.Sprintf("unknown field %.64q; the fields are %s", name, strings.Join(known, ", "))
}

func isDuration(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Duration"
}

func describeField(field protoreflect.FieldDescriptor) string {
	switch {
	case field.IsList():
		return "a list of " + field.Kind().String() + "s"
	case isDuration(field):
		return `a duration such as "10s"`
	case field.Kind() == protoreflect.StringKind:
		return "a string of valid Unicode"
	}
	return "of type " + field.Kind().String()
}
