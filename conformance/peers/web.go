package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// web is the HTTP/1.1 client of every system. It keeps a connection for each client of the load.
type web struct{ http.Client }

func newWeb(s *site) *web {
	w := &web{http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostClients, DisableCompression: true}}}
	s.onClose(w.CloseIdleConnections)
	return w
}

// post sends request as JSON, with headers as names and values in turn, and decodes the reply.
func (w *web) post(ctx context.Context, url string, request, reply any, headers ...string) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := w.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("POST %s: %s: %.300s", url, response.Status, answer)
	}
	return json.Unmarshal(answer, reply)
}
