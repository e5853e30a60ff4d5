package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"

	"github.com/cellward/cellward/cell"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func otlpSetting(name string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
}

// readTraces follows OpenTelemetry's own variables, but sends nothing unless one names an endpoint.
func readTraces(ctx context.Context) (traces cell.Traces, err error) {
	endpoint := otlpSetting("ENDPOINT")
	if endpoint == "" || strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") ||
		strings.EqualFold(variable("OTEL_TRACES_EXPORTER"), "none") {
		return traces, nil
	}
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return traces, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT should look like http://collector.example:4318")
	}
	traces.Content = strings.EqualFold(variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "true")
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		traces.Exporter, err = otlptracehttp.New(ctx)
	case "grpc":
		traces.Exporter, err = otlptracegrpc.New(ctx)
	default:
		err = fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use http/protobuf or grpc", protocol)
	}
	return traces, err
}
