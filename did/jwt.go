package did

import (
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
