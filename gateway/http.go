package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// newHandler returns everything that the door serves over HTTP.
func (s *Server) newHandler() (http.Handler, error) {
	mounts, err := s.newMounts()
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w := &pacedWriter{ResponseWriter: plain, server: s}
		setSafeHeaders(w.Header())
		s.setReadDeadline(w, r, false)
		m := mounts.find(r)
		if err := s.checkOrigin(r, m.access); err != nil {
			refuseUnread(w, r, err)
			return
		}
		if m.access == uncounted || m.access == probe {
			m.serve(w, r)
			return
		}
		on := connAt(r.Context().Value(http.LocalAddrContextKey).(net.Addr))
		adm, err := s.admit(r.Header.Values, m.access == needsNone, on)
		if err != nil {
			s.pointToResource(w, r, err)
			refuseUnread(w, r, err)
			return
		}
		defer adm.release()
		w.admission = adm
		s.setReadDeadline(w, r, adm.seat != nil)
		m.serve(w, r.WithContext(context.WithValue(r.Context(), admittedKey{}, &admittedRequest{adm, r})))
	}), nil
}

// setReadDeadline bounds the wait for a body, which net/http reads if the handler does not.
func (s *Server) setReadDeadline(w http.ResponseWriter, r *http.Request, seated bool) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.readTimeout(seated)))
	}
}

// An admittedRequest is an admitted HTTP request. It travels in the context, where no
// header can reach.
type admittedRequest struct {
	*admission
	request *http.Request
}

type admittedKey struct{}

func admittedFrom(ctx context.Context) *admittedRequest {
	return ctx.Value(admittedKey{}).(*admittedRequest)
}

func setSafeHeaders(h http.Header) {
	h["Content-Security-Policy"] = []string{"default-src 'self'; frame-ancestors 'none'"}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	h["Cache-Control"] = []string{"no-store"}
}

func (s *Server) checkOrigin(r *http.Request, to access) error {
	if to != probe && !s.origins.knowsHost(r.Host, s.certifies) {
		return errNotConfirmed
	}
	for _, from := range r.Header["Origin"] {
		if !s.origins.allows(from, r.Host) {
			return errNotConfirmed
		}
	}
	return nil
}

var serveHealthy = serveText("application/json", `{"status": "ok"}`+"\n")

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	if err := s.kernel.Ready(); err != nil {
		writeError(w, status.Error(codes.Unavailable, err.Error()))
		return
	}
	serveHealthy(w, r)
}

func serveText(contentType, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, text)
	}
}

func errorJSON(err error) string {
	var words strings.Builder
	encoder := json.NewEncoder(&words)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(status.Convert(err).Message())
	return `{"error": ` + strings.TrimSpace(words.String()) + "}"
}

func writeError(w http.ResponseWriter, err error) {
	code := httpStatus(status.Code(err))
	switch code {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", cmp.Or(w.Header().Get("WWW-Authenticate"), "Bearer"))
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", retryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	body := errorJSON(err) + "\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // so that it is whole when it is flushed
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body)
}
