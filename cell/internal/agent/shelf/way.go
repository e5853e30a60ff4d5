package shelf

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cellward/cellward/cell/internal/client/sandbox"
	"github.com/cellward/cellward/cell/internal/manifest"
)

// SameWay reports whether two entries reach a server in the same way.
func SameWay(a, b manifest.Server) bool {
	return slices.Equal(a.Command, b.Command) && slices.Equal(a.Env, b.Env) && reflect.DeepEqual(a.Sandbox, b.Sandbox) &&
		a.Address() == b.Address() && maps.Equal(a.Headers, b.Headers) && reflect.DeepEqual(a.OAuth, b.OAuth)
}

// DescribeWay says in words how a server is reached, and what it is given.
func DescribeWay(spec manifest.Server) string {
	way := "at " + spec.Address().String()
	if len(spec.Command) > 0 {
		way = "by running " + joinCommand(spec.Command) + " on the leader"
		way += describeSandbox(spec.Sandbox, sandbox.Available())
	}
	if given := spec.Credentials(); len(given) > 0 {
		way += ", which is given $" + strings.Join(given, ", $")
	}
	plain := slices.DeleteFunc(slices.Clone(spec.Env), func(entry string) bool {
		return manifest.ReadVariable(entry).From != ""
	})
	if len(plain) > 0 {
		way += ", with " + joinCommand(plain)
	}
	if spec.OAuth != nil && spec.OAuth.Issuer != "" {
		way += ", with tokens from " + spec.OAuth.Issuer
	}
	return way
}

func describeSandbox(s *manifest.Sandbox, available bool) string {
	switch {
	case s == nil && available:
		return ""
	case s == nil:
		return " (this system has no sandbox, so it can read the cell's secret)"
	case s.Off:
		return " (with no sandbox, so it can read the cell's secret)"
	}
	list := func(paths []string) string {
		if len(paths) == 0 {
			return "nothing"
		}
		return joinCommand(paths)
	}
	network := "no network"
	if s.Network {
		network = "the network"
	}
	return " (it reads " + list(s.Read) + ", writes " + list(s.Write) + " and has " + network + ")"
}
