package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// newREST returns the doors as REST. grpc-gateway is given clients and not
// servers, since it would call a server directly, past every check.
func (s *Server) newREST() (http.HandlerFunc, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &jsonCodec{}),
		runtime.WithIncomingHeaderMatcher(func(string) (string, bool) { return "", false }),
		runtime.WithDisablePathLengthFallback(), // or a form's POST could become a GET
		runtime.WithErrorHandler(
			func(
				_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error,
			) {
				if malformed, ok := errors.AsType[*runtime.HTTPStatusError](err); ok {
					err = status.Error(codes.InvalidArgument, malformed.Error())
				}
				writeError(w, err)
			}),
		runtime.WithRoutingErrorHandler(
			func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
				if code == http.StatusMethodNotAllowed {
					writeError(w, status.Errorf(codes.Unimplemented, "this door does not take %.16s; see /openapi.json", r.Method))
				} else {
					writeError(w, status.Error(codes.NotFound, "there is no such door; see /openapi.json"))
				}
			}),
	)
	ctx, conn := context.Background(), restConn{s}
	err := errors.Join(
		cellwardv1.RegisterBodyServiceHandlerClient(ctx, mux, cellwardv1.NewBodyServiceClient(conn)),
		cellwardv1.RegisterCallServiceHandlerClient(ctx, mux, cellwardv1.NewCallServiceClient(conn)),
		cellwardv1.RegisterCellServiceHandlerClient(ctx, mux, cellwardv1.NewCellServiceClient(conn)),
		cellwardv1.RegisterConsentServiceHandlerClient(ctx, mux, cellwardv1.NewConsentServiceClient(conn)),
		cellwardv1.RegisterFactServiceHandlerClient(ctx, mux, cellwardv1.NewFactServiceClient(conn)),
		cellwardv1.RegisterHoldServiceHandlerClient(ctx, mux, cellwardv1.NewHoldServiceClient(conn)),
		cellwardv1.RegisterIntentionServiceHandlerClient(ctx, mux, cellwardv1.NewIntentionServiceClient(conn)),
		cellwardv1.RegisterLevelServiceHandlerClient(ctx, mux, cellwardv1.NewLevelServiceClient(conn)),
		cellwardv1.RegisterManifestServiceHandlerClient(ctx, mux, cellwardv1.NewManifestServiceClient(conn)),
		cellwardv1.RegisterMarkerServiceHandlerClient(ctx, mux, cellwardv1.NewMarkerServiceClient(conn)),
		cellwardv1.RegisterMeasurementServiceHandlerClient(ctx, mux, cellwardv1.NewMeasurementServiceClient(conn)),
		cellwardv1.RegisterMindServiceHandlerClient(ctx, mux, cellwardv1.NewMindServiceClient(conn)),
		cellwardv1.RegisterPasskeyServiceHandlerClient(ctx, mux, cellwardv1.NewPasskeyServiceClient(conn)),
		cellwardv1.RegisterPeerServiceHandlerClient(ctx, mux, cellwardv1.NewPeerServiceClient(conn)),
		cellwardv1.RegisterErasureServiceHandlerClient(ctx, mux, cellwardv1.NewErasureServiceClient(conn)),
		cellwardv1.RegisterRotationServiceHandlerClient(ctx, mux, cellwardv1.NewRotationServiceClient(conn)),
		cellwardv1.RegisterPersonServiceHandlerClient(ctx, mux, cellwardv1.NewPersonServiceClient(conn)),
		cellwardv1.RegisterPolicyServiceHandlerClient(ctx, mux, cellwardv1.NewPolicyServiceClient(conn)),
		cellwardv1.RegisterSeatServiceHandlerClient(ctx, mux, cellwardv1.NewSeatServiceClient(conn)),
		cellwardv1.RegisterShelfServiceHandlerClient(ctx, mux, cellwardv1.NewShelfServiceClient(conn)),
		cellwardv1.RegisterSignInServiceHandlerClient(ctx, mux, cellwardv1.NewSignInServiceClient(conn)),
		cellwardv1.RegisterStudioServiceHandlerClient(ctx, mux, cellwardv1.NewStudioServiceClient(conn)),
		cellwardv1.RegisterToolsetServiceHandlerClient(ctx, mux, cellwardv1.NewToolsetServiceClient(conn)),
		cellwardv1.RegisterWatchServiceHandlerClient(ctx, mux, cellwardv1.NewWatchServiceClient(conn)),
		cellwardv1.RegisterWorkServiceHandlerClient(ctx, mux, cellwardv1.NewWorkServiceClient(conn)),
		cellwardv1.RegisterWorldServiceHandlerClient(ctx, mux, cellwardv1.NewWorldServiceClient(conn)),
		// the last is matched first
		cellwardv1.RegisterAskServiceHandlerClient(ctx, mux, cellwardv1.NewAskServiceClient(conn)),
	)
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.readBody(w, r, admittedFrom(r.Context()).admission); err != nil {
			refuseUnread(w, r, err)
			return
		}
		mux.ServeHTTP(w, r)
	}, err
}

// restConn takes grpc-gateway's calls down the same path as gRPC's own.
type restConn struct{ s *Server }

func (c restConn) Invoke(ctx context.Context, name string, req, reply any, _ ...grpc.CallOption) error {
	m, v := c.s.methods.byName[name], admittedFrom(ctx)
	if m == nil {
		return status.Error(codes.NotFound, "there is no such door; see /openapi.json")
	}
	if err := checkQuery(v.request, m); err != nil {
		return err
	}
	answer, err := c.s.call(ctx, m, v.admission, req.(proto.Message))
	if err == nil {
		proto.Merge(reply.(proto.Message), answer)
	}
	return err
}

// NewStream is reached by no route: the streams have handlers of their own.
func (restConn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.NotFound, "there is no such door; see /openapi.json")
}

// checkQuery refuses a parameter that grpc-gateway would pass over in silence.
func checkQuery(r *http.Request, m *method) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "the query is malformed: %v", err)
	}
	for name := range query {
		switch {
		case m.post != "":
			return status.Errorf(codes.InvalidArgument, "a POST takes no query; put %.64q in the JSON body", name)
		case fieldNamed(m.input.Descriptor(), name) == nil:
			return status.Error(codes.InvalidArgument, unknownField(m.input.Descriptor(), name))
		}
	}
	return nil
}
