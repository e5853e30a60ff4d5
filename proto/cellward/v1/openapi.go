// Package cellwardv1 is the doors of a cell: their messages, their gRPC clients
// and servers, and their REST description.
package cellwardv1

import _ "embed"

// OpenAPI describes the REST doors, as Swagger 2.0 in JSON.
//
//go:embed doors.swagger.json
var OpenAPI string
