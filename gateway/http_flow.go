package gateway

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// This file bounds the memory and the time that the body of an HTTP request or reply can take.

var errBodyCut = status.Error(codes.InvalidArgument, "the request body did not arrive whole and in time")

// A wholeBody is a request's body once readBody has it all.
type wholeBody struct{ *bytes.Buffer }

func (wholeBody) Close() error { return nil }

// readBody reads a request's body whole, within the limits of its size and the caller's share.
// The read deadline has been set.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request, adm *admission) error {
	if r.ContentLength == 0 {
		return nil
	}
	if err := adm.checkSize(r.ContentLength); err != nil {
		return err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), smallBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, smallBytes+1)); err != nil {
		return errBodyCut
	}
	if body.Len() > smallBytes {
		size := int(r.ContentLength)
		if size < 0 {
			size = adm.largestRequest()
		}
		if err := adm.hold(s.bytes, size); err != nil {
			return err
		}
		rest := size + 1 - body.Len()
		body.Grow(rest + bytes.MinRead)
		if _, err := body.ReadFrom(io.LimitReader(r.Body, int64(rest))); err != nil {
			return errBodyCut
		}
	}
	if err := adm.checkSize(int64(body.Len())); err != nil {
		return err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	r.Body = wholeBody{body}
	return nil
}

// refuseUnread answers a request whose body has not been read to its end.
func refuseUnread(w http.ResponseWriter, r *http.Request, err error) {
	if small := r.ContentLength >= 0 && r.ContentLength <= smallBytes; small || r.ProtoMajor > 1 {
		writeError(w, err)
		return
	}
	w.Header().Set("Connection", "close") // or net/http would wait for the body before it answered
	writeError(w, err)
	_ = http.NewResponseController(w).Flush()
	// A client that is still writing would see a reset in place of the answer.
	_, _ = io.CopyN(io.Discard, r.Body, 16*requestBytes)
}

// A pacedWriter gives each piece of a reply its own deadline, so that a slow reader
// is served to the end and one that has stopped is dropped.
type pacedWriter struct {
	http.ResponseWriter
	server    *Server
	admission *admission // nil unless the request has been admitted
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *pacedWriter) Write(p []byte) (written int, err error) {
	if adm := w.admission; adm != nil && len(p) > max(adm.replyBytes, smallBytes) { // JSON is longer than what was charged
		release := w.server.bytes.force(adm.caller, len(p)-adm.replyBytes)
		defer release()
	}
	control := http.NewResponseController(w.ResponseWriter)
	for piece := range slices.Chunk(p, writeBytes) {
		_ = control.SetWriteDeadline(time.Now().Add(w.server.cfg.StallTimeout))
		n, err := w.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
