package gateway

import (
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/did/token"
	"github.com/cellward/cellward/proto/traceparent"
)

// The only headers that say anything about a call, besides traceparent. The last two are believed
// only on the cluster port.
const (
	seatHeader   = "authorization"
	keyHeader    = "idempotency-key"
	waitedHeader = "cellward-waited"
	callerHeader = "cellward-caller"
)

// An admission is a request's credentials, and what it holds of the node once it is let in.
type admission struct {
	token string
	key   string
	trace string
	began time.Time

	// These are set by admit. seat is nil at an open door.
	seat   *token.Seat
	caller caller
	conn   *conn
	remote string

	releases   []func() // of what it holds of the node's budgets
	replyBytes int      // held for its reply
}

// readAdmission begins an admission from a request's headers.
func readAdmission(header func(name string) []string) (*admission, error) {
	adm := &admission{began: time.Now()}
	if values := header(seatHeader); len(values) == 1 {
		if scheme, rest, _ := strings.Cut(strings.TrimSpace(values[0]), " "); strings.EqualFold(scheme, "Bearer") {
			adm.token = strings.TrimSpace(rest)
		}
	}
	if values := header(traceparent.Key); len(values) == 1 {
		adm.trace = traceparent.Clean(values[0])
	}
	keys := header(keyHeader)
	if len(keys) > 0 {
		adm.key = keys[0]
	}
	if len(keys) > 1 || len(adm.key) > keyBytes ||
		strings.ContainsFunc(adm.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return adm, status.Errorf(codes.InvalidArgument,
			"give one Idempotency-Key, of at most %d printable ASCII characters", keyBytes)
	}
	return adm, nil
}

// admit is the first door's check, made before the request is read: the seat as this node
// knows it, the rate limit, and the calls in flight. Call release when an admitted request ends.
func (s *Server) admit(header func(name string) []string, open bool, on *conn) (_ *admission, refusal error) {
	adm, malformed := readAdmission(header)
	adm.conn = on
	adm.remote = on.remote
	defer func() {
		if refusal != nil {
			s.kernel.CountRequest(on.remote, refusal, 0)
		}
	}()
	switch {
	case open:
		adm.caller = stranger(on.remote)
	case adm.token == "":
		return nil, errNotSeated
	default:
		seat, err := s.kernel.Seat(adm.token)
		if err != nil {
			return nil, s.public(err)
		}
		adm.seat = seat
		adm.caller = bearer(seat, s.kernel.InPerson(seat))
		on.markSeated()
	}
	if err := s.checkRates(adm.caller, adm.began); err != nil {
		return nil, err
	}
	if malformed != nil {
		return nil, malformed
	}
	return adm, adm.hold(s.calls, 1)
}

// checkRates counts against a group only what its member's own rate limit allows, so one
// token in a loop leaves room for the others.
func (s *Server) checkRates(c caller, now time.Time) error {
	if !s.callerRate.allow(c.name, now) {
		return status.Errorf(codes.ResourceExhausted,
			"past the rate limit of %d requests a second; slow down", s.cfg.KnockRate)
	}
	// Strangers have no rate limit together, or a few of them could keep everyone from logging in.
	if c.group != "" && c.group != strangers && !s.groupRate.allow(c.group, now) {
		return status.Errorf(codes.ResourceExhausted,
			"the %s are together past their rate limit of %d requests a second; slow down", c.group, s.groupRate.rate)
	}
	return nil
}

// hold takes n of a budget until the admission is released.
func (adm *admission) hold(b *budget, n int) error {
	release, err := b.take(adm.caller, n)
	if err != nil {
		return err
	}
	adm.releases = append(adm.releases, release)
	return nil
}

// release gives back all that the admission holds.
func (adm *admission) release() {
	for _, release := range adm.releases {
		release()
	}
}

func (adm *admission) largestRequest() int {
	if adm.seat == nil {
		return openRequestBytes
	}
	return requestBytes
}

// checkSize returns a 413 for a request that is too large.
func (adm *admission) checkSize(size int64) error {
	switch {
	case size <= int64(adm.largestRequest()):
		return nil
	case adm.seat == nil:
		return status.Errorf(codes.OutOfRange,
			"the request body is past the limit of %d KiB at a door that needs no seat", openRequestBytes>>10)
	}
	return status.Errorf(codes.OutOfRange, "the request body is past the limit of %d MiB", requestBytes>>20)
}

// readTimeout returns how long a request's body may take to arrive.
func (s *Server) readTimeout(seated bool) time.Duration {
	if seated {
		return s.cfg.StallTimeout
	}
	return min(s.cfg.StallTimeout, greetTimeout)
}
