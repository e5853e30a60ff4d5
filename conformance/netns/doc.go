// Package netns tests cells across a real network. Each node runs as a user
// without privileges, in network and mount namespaces of its own, with the command
// and the environment that a file in deploy/ gives it.
//
// The tests need Linux, root, iproute2, nftables, util-linux and busybox:
//
//	go test -tags netns ./conformance/netns
//
// They run the binary that $CELLWARD_BIN names, or else build one.
package netns
