//go:build collector

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// receive starts the OpenTelemetry Collector's own receiver, and returns its address for each protocol.
func receive(t *testing.T, sink *consumertest.TracesSink) map[string]string {
	addresses, err := freeAddresses(2)
	check(t, err)
	factory := otlpreceiver.NewFactory()
	cfg := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	cfg.Protocols.GRPC.GetOrInsertDefault().NetAddr.Endpoint = addresses[0]
	cfg.Protocols.HTTP.GetOrInsertDefault().ServerConfig.NetAddr.Endpoint = addresses[1]
	receiver, err := factory.CreateTraces(t.Context(), receivertest.NewNopSettings(factory.Type()), cfg, sink)
	check(t, err)
	check(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { _ = receiver.Shutdown(context.Background()) })
	return map[string]string{"grpc": addresses[0], "http/protobuf": addresses[1]}
}

func spanNames(sink *consumertest.TracesSink) (names []string) {
	for _, traces := range sink.AllTraces() {
		for _, from := range traces.ResourceSpans().All() {
			service, _ := from.Resource().Attributes().Get("service.name")
			for _, scope := range from.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					names = append(names, service.Str()+": "+span.Name())
				}
			}
		}
	}
	return names
}

func TestTheCollectorTakesAnAgentsSpans(t *testing.T) {
	program := filepath.Join(t.TempDir(), "cellward")
	check(t, exec.Command("go", "build", "-C", "../..", "-o", program, "./cmd/cellward").Run())
	sink := new(consumertest.TracesSink)
	for protocol, address := range receive(t, sink) {
		t.Run(protocol, func(t *testing.T) {
			sink.Reset()
			s := &site{dir: t.TempDir(), env: []string{
				"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol,
				"OTEL_SERVICE_NAME=payments",
			}}
			defer s.close()
			_, _, err := startCell(t.Context(), s, program, "") // which asks its agent
			check(t, err)
			check(t, s.await(t.Context(), func(context.Context) error {
				got := spanNames(sink)
				for _, want := range []string{"invoke_agent clerk", "chat scripted", "tools/call up/echo"} {
					if !slices.Contains(got, "payments: "+want) {
						return fmt.Errorf("no span %s among %q", want, got)
					}
				}
				return nil
			}))
		})
	}
}
