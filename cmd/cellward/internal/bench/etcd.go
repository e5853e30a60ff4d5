package bench

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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

const startTimeout = 30 * time.Second

// etcd is a cluster on loopback with its default settings, fsync among them.
type etcd struct {
	claim   io.Closer
	members []*exec.Cmd
	conns   []*grpc.ClientConn
	urls    []string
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
		e.members, e.urls = append(e.members, member), append(e.urls, clients)
		conn, err := grpc.NewClient("passthrough:///"+address(first, i), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
		if err != nil {
			return nil, err
		}
		e.conns = append(e.conns, conn)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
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

// restPut is put through etcd's own REST gateway.
func (e *etcd) restPut(web *http.Client) operation {
	return func(ctx context.Context, client int, value string) error {
		_, err := post(ctx, web, e.urls[client%len(e.urls)]+"/v3/kv/put", "", map[string][]byte{"key": []byte(rand.Text()), "value": []byte(value)})
		return err
	}
}

func (e *etcd) pids() (pids []int) {
	for _, member := range e.members {
		pids = append(pids, member.Process.Pid)
	}
	return pids
}

// leader returns the place of the member that leads.
func (e *etcd) leader(ctx context.Context) (int, error) {
	web := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for i, url := range e.urls {
		var status struct {
			Leader string
			Header struct {
				Member string `json:"member_id"`
			}
		}
		answer, err := post(ctx, web, url+"/v3/maintenance/status", "", struct{}{})
		if err == nil {
			err = json.Unmarshal(answer, &status)
		}
		if err != nil || status.Leader == status.Header.Member {
			return i, err
		}
	}
	return 0, errors.New("etcd has no leader")
}

func (e *etcd) kill(i int) {
	_ = e.members[i].Process.Kill()
	_ = e.members[i].Wait()
}

// restart starts a member that was killed, and waits until it takes a put.
func (e *etcd) restart(ctx context.Context, i int) error {
	member := exec.Command(e.members[i].Path, e.members[i].Args[1:]...)
	member.SysProcAttr = local.ChildAttr()
	if err := member.Start(); err != nil {
		return fmt.Errorf("restart etcd: %w", err)
	}
	e.members[i] = member
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return e.put(ctx, i, "ready")
}

func (e *etcd) stop() {
	for _, conn := range e.conns {
		_ = conn.Close()
	}
	for i := range e.members {
		e.kill(i)
	}
	if e.claim != nil {
		_ = e.claim.Close()
	}
}
