package shelf

import (
	"testing"

	"github.com/cellward/cellward/cell/internal/client/secrets"
)

func TestAnEndpointIsKnownHoweverItIsSpelt(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"http://127.0.0.1:9000/mcp", "http://localhost:9000/mcp", true},
		{"http://127.0.0.1:9000/mcp", "http://[::1]:09000/mcp", true},
		{"https://bank.example/mcp", "https://BANK.example.:443/mcp/", true},
		{"https://192.0.2.1/mcp", "https://[::ffff:192.0.2.1]/mcp", true},
		{"http://127.0.0.1:9000/mcp", "http://127.0.0.1:9001/mcp", false},
		{"https://bank.example/mcp", "https://docs.example/mcp", false},
	} {
		a := endpointOf(secrets.Address{URL: c.a})
		b := endpointOf(secrets.Address{URL: c.b})
		if same := a == b; same != c.same {
			t.Errorf("whether %s and %s have one endpoint: got %t", c.a, c.b, same)
		}
	}
}
