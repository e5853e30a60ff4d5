package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing/synctest"

	"github.com/cellward/cellward/cell"
	"github.com/cellward/cellward/gateway"
)

const doorAddress = "localhost:80" // on the network in memory

// A node is the cell's only one, behind its door.
type node struct {
	*cell.Node // nil while it is closed

	cfg     cell.Config
	memory  *cell.Memory
	network *network
	door    *gateway.Server
	client  *http.Transport
}

func newNode(network *network) *node {
	return &node{
		cfg: cell.Config{Cell: "one", Node: "n0", PageURL: pageURL}, memory: cell.NewMemory(),
		network: network, client: &http.Transport{DialContext: network.dial},
	}
}

// open returns once the node is ready.
func (n *node) open() (err error) {
	if n.Node, err = n.memory.Open(n.cfg); err != nil {
		return err
	}
	if n.door, err = gateway.Serve(n.network.listen(doorAddress), n.Node, gateway.Config{}); err != nil {
		return err
	}
	pass(stepTime)
	return n.Ready()
}

// close stops the node at once, with no wait for its calls.
func (n *node) close() error {
	if n.Node == nil {
		return nil
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	n.door.Shutdown(ended)
	err := n.Close()
	n.Node = nil
	synctest.Wait()
	return err
}

type object = map[string]any

// An answer is what a door said.
type answer struct {
	status int
	body   string
	json   any // nil if the body is not JSON
}

// call calls a door. Each header is "NAME: VALUE".
func (n *node) call(seat, method, path string, body object, headers ...string) (a answer, err error) {
	var sent []byte
	if body != nil {
		if sent, err = json.Marshal(body); err != nil {
			return a, err
		}
	}
	req, err := http.NewRequest(method, "http://"+doorAddress+path, bytes.NewReader(sent))
	if err != nil {
		return a, err
	}
	if seat != "" {
		req.Header.Set("Authorization", "Bearer "+seat)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	res, err := n.client.RoundTrip(req)
	if err != nil {
		return a, err
	}
	defer res.Body.Close()
	got, err := io.ReadAll(res.Body)
	if err == nil && path == "/v1/backup" && res.StatusCode == http.StatusOK {
		got, err = n.decrypt(got)
	}
	return answer{res.StatusCode, string(got), decode(got)}, err
}

// decrypt returns the keys and values of a backup, run together.
func (n *node) decrypt(backup []byte) (rows []byte, err error) {
	_, err = cell.VerifyBackup(bytes.NewReader(backup), n.memory.Secret(), func(key, value []byte) {
		rows = append(rows, key...)
		rows = append(rows, value...)
	})
	return rows, err
}

// decode returns nil for what is not JSON.
func decode(data []byte) (value any) {
	_ = json.Unmarshal(data, &value)
	return value
}
