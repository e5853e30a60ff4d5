package serve

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestReadTraces(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "
	for variables, want := range map[string]string{
		"":       "sends false, content false",
		endpoint: "sends true, content false",
		endpoint + "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=True": "sends true, content true",
		endpoint + "OTEL_SDK_DISABLED=true":                                  "sends false",
		endpoint + "OTEL_TRACES_EXPORTER=none":                               "sends false",
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=http/json":                   "use http/protobuf or grpc",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=collector:4318":                  "should look like http://",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, set := range os.Environ() {
				if name, _, _ := strings.Cut(set, "="); strings.HasPrefix(name, "OTEL_") {
					t.Setenv(name, "")
				}
			}
			for set := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(set, "=")
				t.Setenv(name, value)
			}
			traces, err := readTraces(t.Context())
			got := fmt.Sprintf("sends %v, content %v, %v", traces.Exporter != nil, traces.Content, err)
			if !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
