package gateway

import (
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cellward/cellward/did/token"
)

// The only headers that say anything about a call. The last two are believed
// only on the cluster port.
const (
	seatHeader   = "authorization"
	keyHeader    = "idempotency-key"
	waitedHeader = "cellward-waited"
	callerHeader = "cellward-caller"
)

// A knock is a request's claim to be let in.
type knock struct {
	token string
	key   string
	began time.Time

	// These are set by admit. seat is nil at an open door.
	seat   *token.Seat
	caller caller
	conn   *conn
	remote string

	releases   []func() // of what it holds of the node's budgets
	replyBytes int      // held for its reply
}

// readKnock takes a knock from a request's headers.
func readKnock(header func(name string) []string) (*knock, error) {
	k := &knock{began: time.Now()}
	if values := header(seatHeader); len(values) == 1 {
		if scheme, rest, _ := strings.Cut(strings.TrimSpace(values[0]), " "); strings.EqualFold(scheme, "Bearer") {
			k.token = strings.TrimSpace(rest)
		}
	}
	keys := header(keyHeader)
	if len(keys) > 0 {
		k.key = keys[0]
	}
	if len(keys) > 1 || len(k.key) > keyBytes || strings.ContainsFunc(k.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return k, status.Errorf(codes.InvalidArgument, "give one Idempotency-Key, of at most %d printable ASCII characters", keyBytes)
	}
	return k, nil
}

// admit is the first door's check, made before the request is read: the seat as this node
// knows it, the ceiling, and the calls in flight. A knock that is admitted must leave.
func (s *Server) admit(header func(name string) []string, open bool, on *conn) (_ *knock, refusal error) {
	k, malformed := readKnock(header)
	k.conn = on
	k.remote = on.remote
	defer func() {
		if refusal != nil {
			s.kernel.Knocked(on.remote, refusal, 0)
		}
	}()
	switch {
	case open:
		k.caller = stranger(on.remote)
	case k.token == "":
		return nil, errNotSeated
	default:
		seat, err := s.kernel.Seat(k.token)
		if err != nil {
			return nil, s.public(err)
		}
		k.seat = seat
		k.caller = bearer(seat, s.kernel.InPerson(seat))
		on.markSeated()
	}
	if err := s.checkCeilings(k.caller, k.began); err != nil {
		return nil, err
	}
	if malformed != nil {
		return nil, malformed
	}
	return k, k.hold(s.calls, 1)
}

// checkCeilings counts against a group only what its member's own ceiling allows, so one
// token in a loop leaves room for the others.
func (s *Server) checkCeilings(c caller, now time.Time) error {
	if !s.ceiling.allow(c.name, now) {
		return status.Errorf(codes.ResourceExhausted, "past the ceiling of %d requests a second; slow down", s.cfg.KnockRate)
	}
	// Strangers have no ceiling together, or a few of them could keep everyone from logging in.
	if c.group != "" && c.group != strangers && !s.groupCeiling.allow(c.group, now) {
		return status.Errorf(codes.ResourceExhausted,
			"the %s are together past their ceiling of %d requests a second; slow down", c.group, s.groupCeiling.rate)
	}
	return nil
}

// hold takes n of a budget until the knock leaves.
func (k *knock) hold(b *budget, n int) error {
	release, err := b.take(k.caller, n)
	if err != nil {
		return err
	}
	k.releases = append(k.releases, release)
	return nil
}

// leave gives back all that the knock holds.
func (k *knock) leave() {
	for _, release := range k.releases {
		release()
	}
}

func (k *knock) largestRequest() int {
	if k.seat == nil {
		return openRequestBytes
	}
	return requestBytes
}

// checkSize returns a 413 for a request that is too large.
func (k *knock) checkSize(size int64) error {
	switch {
	case size <= int64(k.largestRequest()):
		return nil
	case k.seat == nil:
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
