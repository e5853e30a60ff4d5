package gateway

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// This file puts ConsentService in OAuth's words: RFC 8414 for the description, RFC 7591 for registration,
// RFC 6749 for tokens and RFC 7009 for revocation.

const (
	issuerPath    = "/.well-known/oauth-authorization-server"
	authorizePath = "/oauth/authorize"
	registerPath  = "/oauth/register"
	tokenPath     = "/oauth/token"
	revokePath    = "/oauth/revoke"
)

type object = map[string]any

var grantTypes = []string{"authorization_code", "refresh_token"}

func writeJSON(w http.ResponseWriter, code int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) serveIssuer(w http.ResponseWriter, r *http.Request) {
	base := s.baseURL(r)
	writeJSON(w, http.StatusOK, object{
		"issuer":                 base,
		"authorization_endpoint": base + authorizePath,
		"registration_endpoint":  base + registerPath,
		"token_endpoint":         base + tokenPath,
		"revocation_endpoint":    base + revokePath,

		"response_types_supported":                       []string{"code"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"authorization_response_iss_parameter_supported": true,
	})
}

// serveAuthorize sends a person to the page, which has the cell check the request before it shows anything.
func serveAuthorize(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", "/#/consent/"+url.PathEscape(r.URL.RawQuery))
	w.WriteHeader(http.StatusFound)
}

// An oauthDoor answers a POST whose body has been read.
type oauthDoor func(cell cellwardv1.ConsentServiceClient, r *http.Request) (code int, answer object, err error)

// serveOAuth takes the name that OAuth gives a malformed request at that door.
func (s *Server) serveOAuth(door oauthDoor, malformed string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.readBody(w, r, admittedFrom(r.Context()).admission); err != nil {
			refuseUnread(w, r, err)
			return
		}
		code, answer, err := door(cellwardv1.NewConsentServiceClient(restConn{s}), r)
		refuse := func(name, words string) {
			writeJSON(w, http.StatusBadRequest, object{"error": name, "error_description": words})
		}
		switch status.Code(err) {
		case codes.OK:
			writeJSON(w, code, answer)
		case codes.InvalidArgument:
			refuse(malformed, status.Convert(err).Message())
		case codes.Unimplemented:
			refuse("unsupported_grant_type", status.Convert(err).Message())
		case codes.PermissionDenied, codes.FailedPrecondition:
			refuse("invalid_grant", "the code or the refresh token is wrong, used or ended; sign in again")
		default:
			writeError(w, err)
		}
	}
}

func register(cell cellwardv1.ConsentServiceClient, r *http.Request) (int, object, error) {
	var said struct {
		Name      string   `json:"client_name"`
		Redirects []string `json:"redirect_uris"`
	}
	if err := json.NewDecoder(r.Body).Decode(&said); err != nil {
		return 0, nil, status.Errorf(codes.InvalidArgument, "the body is not a client's JSON: %v", err)
	}
	req := &cellwardv1.RegisterClientRequest{ClientName: said.Name, RedirectUris: said.Redirects}
	client, err := cell.RegisterClient(r.Context(), req)
	return http.StatusCreated, object{
		"client_id": client.GetClientId(), "client_name": said.Name, "redirect_uris": said.Redirects,
		"token_endpoint_auth_method": "none", "grant_types": grantTypes, "response_types": []string{"code"},
	}, err
}

func redeem(cell cellwardv1.ConsentServiceClient, r *http.Request) (int, object, error) {
	req := &cellwardv1.RedeemConsentRequest{ClientId: r.PostFormValue("client_id")}
	if name, _, ok := r.BasicAuth(); ok { // some libraries send a public client's id so
		req.ClientId = name
	}
	switch r.PostFormValue("grant_type") {
	case "authorization_code":
		req.Code = r.PostFormValue("code")
		req.CodeVerifier = r.PostFormValue("code_verifier")
		req.RedirectUri = r.PostFormValue("redirect_uri")
	case "refresh_token":
		req.RefreshToken = r.PostFormValue("refresh_token")
	default:
		return 0, nil, status.Error(codes.Unimplemented, "send a form whose grant_type is "+strings.Join(grantTypes, " or "))
	}
	tokens, err := cell.RedeemConsent(r.Context(), req)
	return http.StatusOK, object{
		"token_type": "Bearer", "access_token": tokens.GetAccessToken(), "refresh_token": tokens.GetRefreshToken(),
		"expires_in": int(time.Until(tokens.GetExpiresAt().AsTime()).Seconds()),
	}, err
}

func revoke(cell cellwardv1.ConsentServiceClient, r *http.Request) (int, object, error) {
	if r.PostFormValue("token") == "" {
		return 0, nil, status.Error(codes.InvalidArgument, "send a form with the token to revoke")
	}
	_, err := cell.EndConsent(r.Context(), &cellwardv1.EndConsentRequest{Token: r.PostFormValue("token")})
	return http.StatusOK, object{}, err
}
