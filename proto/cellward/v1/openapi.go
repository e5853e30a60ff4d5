// Package cellwardv1 is the doors of a cell: their messages, their gRPC clients
// and servers, and their REST description.
package cellwardv1

import _ "embed"

// OpenAPI describes the REST doors, as grpc-gateway does: in Swagger 2.0, from which a node makes its OpenAPI 3.
//
//go:embed doors.swagger.json
var OpenAPI string
