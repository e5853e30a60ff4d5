package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/cellward/cellward/conformance/peers/report"
)

var etcdSettings = []string{
	"--logger", "zap", "--log-level", "error",
	"--quota-backend-bytes", "8589934592",
	"--backend-bbolt-freelist-type", "map",
	// Cellward's timeout. With its own default of 1 s, etcd would lose the failover by a setting.
	"--election-timeout", "400", "--heartbeat-interval", "40", "--pre-vote",
}

type etcd struct {
	urls  []string
	conns []*grpc.ClientConn
	web   *web
	// keys counts those given out, and revision is one that some finished put has made.
	keys, revision atomic.Int64
}

func startEtcd(ctx context.Context, s *site) (*running, error) {
	addresses, err := freeAddresses(2 * nodes)
	if err != nil {
		return nil, err
	}
	var cluster []string
	for i := range nodes {
		cluster = append(cluster, fmt.Sprintf("e%d=http://%s", i, addresses[nodes+i]))
	}
	e := &etcd{web: newWeb(s)}
	for i := range nodes {
		name, clients, peers := fmt.Sprint("e", i), "http://"+addresses[i], "http://"+addresses[nodes+i]
		if err := s.serve(ctx, []string{roomyHeap}, "etcd", append([]string{
			"--name", name, "--data-dir", name, "--initial-cluster", strings.Join(cluster, ","),
			"--listen-client-urls", clients, "--advertise-client-urls", clients,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers,
		}, etcdSettings...)...); err != nil {
			return nil, err
		}
		// The windows are those of Cellward's client.
		conn, err := grpc.NewClient("passthrough:///"+addresses[i],
			grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
			grpc.WithStaticStreamWindowSize(4<<20), grpc.WithStaticConnWindowSize(4<<20),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, MaxDelay: time.Second},
				MinConnectTimeout: 5 * time.Second,
			}))
		if err != nil {
			return nil, err
		}
		s.onClose(func() { _ = conn.Close() })
		e.urls, e.conns = append(e.urls, clients), append(e.conns, conn)
	}
	put, restPut := nodeOperation(e.put), nodeOperation(e.restPut)
	if err := errors.Join(put.awaitEach(ctx, s), restPut.awaitEach(ctx, s)); err != nil {
		return nil, err
	}
	leader, err := e.leader(ctx)
	return &running{
		loads: []namedLoad{
			{name: report.Puts, do: put.at(leader)},
			{name: report.RESTPuts, do: restPut.at(leader)},
			{name: report.SpreadPuts, do: put.at(0, 1, 2), variant: true},
		},
		failover: &failover{report.Puts, e.leader, put},
	}, err
}

func (e *etcd) leader(ctx context.Context) (int, error) {
	for i, conn := range e.conns {
		status, err := etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
		if err != nil || status.Leader == status.Header.MemberId {
			return i, err
		}
	}
	return 0, errors.New("etcd has no leader")
}

func (e *etcd) put(ctx context.Context, node int, payload string) error {
	return e.checked(func(key []byte) (int64, error) {
		reply, err := etcdserverpb.NewKVClient(e.conns[node]).Put(ctx,
			&etcdserverpb.PutRequest{Key: key, Value: []byte(payload)})
		return reply.GetHeader().GetRevision(), err
	})
}

func (e *etcd) restPut(ctx context.Context, node int, payload string) error {
	return e.checked(func(key []byte) (int64, error) {
		var reply struct {
			Header struct {
				Revision int64 `json:",string"`
			}
		}
		err := e.web.post(ctx, e.urls[node]+"/v3/kv/put", map[string][]byte{"key": key, "value": []byte(payload)}, &reply)
		return reply.Header.Revision, err
	})
}

// checked puts a new key, and checks all that the reply says: that its revision
// is later than that of a put which finished before it began.
func (e *etcd) checked(put func(key []byte) (revision int64, err error)) error {
	before := e.revision.Load()
	revision, err := put(fmt.Appendf(nil, "%012d", e.keys.Add(1)))
	if err != nil {
		return err
	}
	if revision <= before {
		return fmt.Errorf("a put made revision %d, after one that made %d", revision, before)
	}
	e.revision.Store(revision)
	return nil
}
