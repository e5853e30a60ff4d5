package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/protobuf/reflect/protoreflect"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// grpc-gateway describes the doors as Swagger 2.0, and knows nothing of what this package does for them.
// This file makes that OpenAPI 3, and true to the wire.

// streamTypes has the media types of the streams, none of which is JSON.
var streamTypes = map[string][]string{
	cellwardv1.FactService_Feed_FullMethodName:           {"text/event-stream"},
	cellwardv1.CellService_Backup_FullMethodName:         {"application/octet-stream"},
	cellwardv1.RecordService_ExportRecord_FullMethodName: {"application/jsonl", "text/csv"},
}

// descriptionServer makes the description when it is first asked for, which most nodes never are.
func (s *Server) descriptionServer() http.HandlerFunc {
	describe := sync.OnceValues(func() ([]byte, error) { return describeREST(s.methods) })
	return func(w http.ResponseWriter, _ *http.Request) {
		description, err := describe()
		if err != nil {
			writeError(w, s.public(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description)
	}
}

func describeREST(methods methodTable) ([]byte, error) {
	var swagger openapi2.T
	if err := json.Unmarshal([]byte(cellwardv1.OpenAPI), &swagger); err != nil {
		return nil, fmt.Errorf("read the REST description: %w", err)
	}
	doc, err := openapi2conv.ToV3(&swagger)
	if err != nil {
		return nil, fmt.Errorf("convert the REST description: %w", err)
	}
	bearer := openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")
	doc.Components.SecuritySchemes = openapi3.SecuritySchemes{"seat": {Value: bearer}}
	doc.Security = openapi3.SecurityRequirements{{"seat": {}}}
	refusal := openapi3.NewObjectSchema().WithProperty("error", openapi3.NewStringSchema()).WithRequired([]string{"error"})
	doc.Components.Schemas["Error"] = refusal.NewRef()

	seen := make(map[protoreflect.FullName]bool)
	for _, path := range doc.Paths.Map() {
		for _, op := range path.Operations() {
			m := methods.byName[methodName("cellward.v1."+op.Tags[0], op.OperationID)]
			if m == nil {
				continue
			}
			m.describe(op)
			if reply := op.Responses.Status(http.StatusOK).Value.Content.Get("application/json"); reply != nil {
				allowNulls(reply.Schema.Value, m.output.Descriptor(), seen)
			}
		}
	}
	description, err := json.MarshalIndent(doc, "", "  ")
	return append(description, '\n'), err
}

// describe adds to a door's description what the gateway does for it.
func (m *method) describe(op *openapi3.Operation) {
	refusal := openapi3.NewResponse().WithDescription("An error, in plain words.").
		WithJSONSchemaRef(openapi3.NewSchemaRef("#/components/schemas/Error", nil))
	op.Responses.Set("default", &openapi3.ResponseRef{Value: refusal})
	if m.open() {
		op.Security = openapi3.NewSecurityRequirements()
	}
	if m.post != "" {
		op.AddParameter(openapi3.NewHeaderParameter("Idempotency-Key").
			WithSchema(openapi3.NewStringSchema().WithMaxLength(keyBytes)).
			WithDescription("The same key and body give the same thing again, for at least 24 hours."))
	}
	if types := streamTypes[m.name]; types != nil {
		op.Responses.Status(http.StatusOK).Value.WithDescription("The stream.").
			WithContent(openapi3.NewContentWithSchema(openapi3.NewStringSchema().WithFormat("binary"), types))
	}
}

// allowNulls marks the fields, of a message and of those within it, that jsonOut writes as null when they are not set.
func allowNulls(schema *openapi3.Schema, message protoreflect.MessageDescriptor, seen map[protoreflect.FullName]bool) {
	if seen[message.FullName()] || message.ParentFile().Package() != "cellward.v1" {
		return
	}
	seen[message.FullName()] = true
	for name, property := range schema.Properties {
		field := message.Fields().ByTextName(name)
		switch {
		case field.Message() == nil, field.IsMap() && field.MapValue().Message() == nil:
		case field.IsMap():
			allowNulls(property.Value.AdditionalProperties.Schema.Value, field.MapValue().Message(), seen)
		case field.IsList():
			allowNulls(property.Value.Items.Value, field.Message(), seen)
		case property.Ref == "": // a time, a length of time or any JSON
			property.Value.Nullable = true
		default:
			allowNulls(property.Value, field.Message(), seen)
			schema.Properties[name] = (&openapi3.Schema{Nullable: true, AllOf: openapi3.SchemaRefs{property}}).NewRef()
		}
	}
}
