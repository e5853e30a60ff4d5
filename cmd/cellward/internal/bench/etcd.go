package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/cellward/cellward/cmd/cellward/internal/local"
)

// etcd is a cluster on loopback with its default settings, fsync among them.
type etcd struct {
	claim   io.Closer
	members []*exec.Cmd
	conns   []*grpc.ClientConn
}

func startEtcd(ctx context.Context, binary, dir string, nodes int) (_ *etcd, err error) {
	e := &etcd{}
	defer func() {
		if err != nil {
			e.stop()
			err = fmt.Errorf("start etcd: %w", err)
		}
	}()
	address := func(first, port int) string { return fmt.Sprintf("127.0.0.1:%d", first+port) }
	var first int
	first, e.claim, err = local.ClaimPorts(func(first int) (err error) {
		for i := 0; i < 2*nodes && err == nil; i++ {
			err = local.CheckPorts(address(first, i))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var cluster []string
	for i := range nodes {
		cluster = append(cluster, fmt.Sprintf("e%d=http://%s", i, address(first, nodes+i)))
	}
	for i := range nodes {
		name, clients, peers := fmt.Sprint("e", i), "http://"+address(first, i), "http://"+address(first, nodes+i)
		member := exec.Command(binary, "--name", name, "--data-dir", filepath.Join(dir, "etcd", name), "--log-level", "error",
			"--listen-client-urls", clients, "--advertise-client-urls", clients,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", strings.Join(cluster, ","))
		member.SysProcAttr = local.ChildAttr()
		if err := member.Start(); err != nil {
			return nil, err
		}
		e.members = append(e.members, member)
		conn, err := grpc.NewClient("passthrough:///"+address(first, i), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
		if err != nil {
			return nil, err
		}
		e.conns = append(e.conns, conn)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for i := range nodes {
		if err := e.put(ctx, i, "ready"); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// put writes a new key. The request, whose key and value are fields 1 and 2, is
// laid out by hand, which keeps etcd's client out of this program.
func (e *etcd) put(ctx context.Context, client int, value string) error {
	b := protowire.AppendString(protowire.AppendTag(make([]byte, 0, len(value)+64), 1, protowire.BytesType), rand.Text())
	b = protowire.AppendString(protowire.AppendTag(b, 2, protowire.BytesType), value)
	request := &emptypb.Empty{}
	request.ProtoReflect().SetUnknown(b)
	return e.conns[client%len(e.conns)].Invoke(ctx, "/etcdserverpb.KV/Put", request, &emptypb.Empty{})
}

func (e *etcd) stop() {
	for _, conn := range e.conns {
		_ = conn.Close()
	}
	for _, member := range e.members {
		_ = member.Process.Kill()
		_ = member.Wait()
	}
	if e.claim != nil {
		_ = e.claim.Close()
	}
}
