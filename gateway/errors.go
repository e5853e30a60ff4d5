package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	errNotSeated    = status.Error(codes.Unauthenticated, "not seated")
	errNotConfirmed = status.Error(codes.PermissionDenied, "not confirmed")
	errClosing      = status.Error(codes.Unavailable, "this node is shutting down; go on at another")
	errFailed       = status.Error(codes.Internal, "the node failed to answer; its log says why")
)

// public returns what a caller may be told of an error, and logs the rest.
func (s *Server) public(err error) error {
	var known interface {
		error
		GRPCStatus() *status.Status
	}
	switch {
	case err == nil:
		return nil
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	}
	s.cfg.Logger.Error("a call failed", "error", err)
	return errFailed
}

// recoverAs keeps a bug in one call from stopping the node.
func (s *Server) recoverAs(err *error) {
	if p := recover(); p != nil {
		*err = s.public(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
	}
}

// worthRetrying reports whether the same request may well succeed in a moment.
func worthRetrying(err error) bool {
	code := status.Code(err)
	return code == codes.ResourceExhausted || code == codes.Unavailable
}

func httpStatus(code codes.Code) int {
	switch code {
	case codes.InvalidArgument:
		return http.StatusBadRequest
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	case codes.NotFound:
		return http.StatusNotFound
	case codes.Unimplemented:
		return http.StatusMethodNotAllowed
	case codes.FailedPrecondition:
		return http.StatusConflict
	case codes.OutOfRange:
		return http.StatusRequestEntityTooLarge
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	case codes.Unavailable, codes.Canceled, codes.DeadlineExceeded:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
