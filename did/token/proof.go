package token

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/cellward/cellward/did"
)

// A proof of the secret is a token issued by a key that is derived from it. So
// the secret itself never crosses a network.
const (
	proofKeyPurpose = "owner-login/v1"
	proofLife       = 5 * time.Minute // and the most by which the two clocks may differ
)

// ProveSecret returns a short-lived proof that the caller holds a cell's secret.
func ProveSecret(secret did.Secret, now time.Time) (string, error) {
	return Issue(secret.Key(proofKeyPurpose), Claims{
		ID: rand.Text(), Subject: "owner", Audience: Universe("login"), Grants: []Grant{Govern}, Expires: now.Add(proofLife),
	})
}

// CheckProof returns the id of a good proof of a secret, by which the caller must refuse a second use.
func CheckProof(secret did.Secret, proof string, now time.Time) (id string, err error) {
	seat, err := NewVerifier(secret.Key(proofKeyPurpose).DID()).Verify(proof, now)
	if err != nil {
		return "", err
	}
	if seat.Expires.After(now.Add(2 * proofLife)) {
		return "", errors.New("the proof lasts too long")
	}
	return seat.Chain[0], nil
}
