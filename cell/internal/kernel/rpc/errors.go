package rpc

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Only errors with a gRPC status reach a caller in their own words. Any other
// is logged, and the caller is told that the node failed.

// The 401 and 403 errors. They give no reason, so that a caller cannot probe for one.
var (
	ErrNotSeated    = status.Error(codes.Unauthenticated, "not seated")
	ErrNotConfirmed = status.Error(codes.PermissionDenied, "not confirmed")
)

// Invalid is a 400.
func Invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// Missing is a 404.
func Missing(format string, args ...any) error { return status.Errorf(codes.NotFound, format, args...) }

// Conflict is a 409.
func Conflict(format string, args ...any) error {
	return status.Errorf(codes.FailedPrecondition, format, args...)
}

// TooLarge is a 413.
func TooLarge(format string, args ...any) error {
	return status.Errorf(codes.OutOfRange, format, args...)
}

// Full is a 429.
func Full(format string, args ...any) error {
	return status.Errorf(codes.ResourceExhausted, format, args...)
}

// Unavailable is a 503.
func Unavailable(format string, args ...any) error {
	return status.Errorf(codes.Unavailable, format, args...)
}

// Refusal returns the words of an error that says why a request cannot be
// granted, as opposed to one that says that the cell has failed or is busy.
func Refusal(err error) (words string, ok bool) {
	s, isStatus := status.FromError(err)
	switch s.Code() {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.OutOfRange:
		return s.Message(), isStatus
	}
	return "", false
}

// OneOf returns a 400 unless a field's value is among those allowed.
func OneOf(field, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return Invalid("%s %s is not one of %s", field, Quote(value), strings.Join(allowed, ", "))
}

// Quote returns a caller's text, fit for an error message.
func Quote(s string) string {
	const most = 64
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strconv.Quote(s)
}
