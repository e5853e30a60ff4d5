package cell

import "github.com/cellward/cellward/cell/internal/client/web"

// A Route is the proxy and the authorities by which a process reaches minds, MCP servers, the weather
// service and the webhook. Call its Use before Open.
type Route = web.Route
