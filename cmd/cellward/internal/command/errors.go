package command

import (
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Explain returns an error's words without gRPC's wrapping.
func Explain(err error) string {
	var fromDoor interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &fromDoor) {
		return err.Error()
	}
	words := fromDoor.GRPCStatus().Message()
	switch fromDoor.GRPCStatus().Code() {
	case codes.Unauthenticated:
		words += ": the seat is missing, expired, revoked or of another cell; " +
			"get one with `cellward login NAME` or `cellward login --secret-file FILE`"
	case codes.Canceled:
		words = "interrupted"
	}
	return strings.Replace(err.Error(), fromDoor.Error(), words, 1)
}
