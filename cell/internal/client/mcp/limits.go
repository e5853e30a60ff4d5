package mcp

import "time"

const (
	maxArguments = 256 << 10
	maxDepth     = 64
	maxDigits    = 1000 // in a number, and the size of its exponent: checking one expands it

	maxResult  = 256 << 10 // the mark of a cut included
	maxWhole   = 2 << 20   // of a result or a definition that is passed on; no string in it has been cut
	maxString  = 2 << 20   // on the wire; even at six bytes a character, more than maxResult
	maxMessage = 32 << 20  // once its strings are cut

	smallMessage     = 16 << 10 // which is read with no turn
	largeResults     = 24       // in hand at once
	linkLargeResults = 8        // of those, from one server

	maxImages     = 8       // of one result
	maxImageBytes = 2 << 20 // of them all; maxString bounds each

	maxTools   = 2000
	maxPages   = 200
	maxListing = 16 << 20 // bytes of all definitions

	maxWords  = 2 << 10 // of a server's refusal
	maxTail   = 600     // of standard error, whose last line has the cause, and must fit in a server's health
	minSecret = 6       // shorter values, such as DEBUG=1, would blot out ordinary text

	openTimeout     = 2 * time.Minute // npx may have a package to fetch
	listTimeout     = 30 * time.Second
	greetingSilence = 3 * time.Second // from when a command has read the newest greeting
	maxRedirects    = 3
	grace           = 500 * time.Millisecond // for each step of closing
)

// inherited are the variables that a child gets from this process without
// their being named: what launchers such as npx and uvx need to find their
// programs, caches, locale and authorities. None holds a secret.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "LANG", "LC_ALL", "TZ",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
}
