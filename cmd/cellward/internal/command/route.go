package command

import (
	"github.com/spf13/pflag"

	"github.com/cellward/cellward/cell"
)

// DeclareRoute declares the flags that say how a node's HTTP requests get out.
func DeclareRoute(f *pflag.FlagSet, r *cell.Route) {
	f.StringVar(&r.Proxy, "proxy", "", "the proxy for minds, MCP servers, the weather service and the webhook")
	f.StringVar(&r.NoProxy, "no-proxy", "", "hosts, domains and CIDR blocks that bypass --proxy, with commas between")
	f.StringVar(&r.CAFile, "outbound-ca", "", "a PEM file of authorities to trust for those, as well as the system's")
}
