package did

import (
	"encoding/json"
	"maps"

	"github.com/golang-jwt/jwt/v5"
)

// SignJWT returns a compact JWS of some claims, with k's DID as its iss and its kid. What it signs begins with
// "eyJ", and so can never pass for what Sign does.
func (k *Key) SignJWT(claims map[string]any) (string, error) {
	all := jwt.MapClaims{"iss": string(k.did)}
	maps.Copy(all, claims)
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, all)
	token.Header["kid"] = string(k.did)
	return token.SignedString(k.private())
}

// ReadJWT decodes the claims of a JWS that d's key signed. It checks none of them, not even its expiry.
func (d DID) ReadJWT(signed string, claims any) error {
	key := func(*jwt.Token) (any, error) { return d.PublicKey() }
	token, err := jwt.Parse(signed, key, jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithoutClaimsValidation())
	if err != nil {
		return err
	}
	text, err := json.Marshal(token.Claims)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, claims)
}
