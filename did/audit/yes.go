package audit

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/cellward/cellward/did/canon"
)

// signedKind is that of the fact which has a SignedYes.
const signedKind = "hold.signed"

// Of WebAuthn's authenticator data: where its flags are, those that say "present" and "verified", and its least size.
const (
	flagsAt       = 32
	personChecked = 0x01 | 0x04
	leastData     = 37
)

// A SignedYes is a passkey's WebAuthn assertion, whose challenge says who agrees to which bytes.
// The cell has no part in the signature, and so cannot make one.
type SignedYes struct {
	Holds  []string // the HoldHash of each that it is for
	Ticket string   // makes the challenge unique

	Key               []byte // a SubjectPublicKeyInfo
	AuthenticatorData []byte
	ClientData        []byte
	Signature         []byte
}

func hashOf(purpose string, fields map[string]any) []byte {
	text, _ := canon.Marshal(fields) // it fails only for text that is not UTF-8, which no browser signed
	sum := sha256.Sum256(slices.Concat([]byte("cellward/"+purpose+"\n"), text))
	return sum[:]
}

// HoldHash stands for a hold in a Yes. It tells those who may see another of that Yes's holds nothing of this one.
func HoldHash(id, act, digest string) string {
	return hex.EncodeToString(hashOf("hold/v1", map[string]any{"act": act, "digest": digest, "id": id}))
}

// YesChallenge returns what a person's passkey signs to say Yes.
func YesChallenge(person string, holds []string, ticket string) []byte {
	return hashOf("yes/v1", map[string]any{"holds": holds, "person": person, "ticket": ticket})
}

// PasskeyID names a passkey by its SubjectPublicKeyInfo.
func PasskeyID(key []byte) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:])
}

// Subject returns the Yes as its fact has it.
func (y SignedYes) Subject() map[string]any {
	encode := base64.StdEncoding.EncodeToString
	return map[string]any{
		"holds": y.Holds, "ticket": y.Ticket, "key": encode(y.Key), "signature": encode(y.Signature),
		"authenticator_data": encode(y.AuthenticatorData), "client_data": encode(y.ClientData),
	}
}

// Verify checks that the key signed a Yes in a person's name, and that its authenticator checked who held it.
func (y SignedYes) Verify(person string) error {
	var kind, challenge string
	readable := readFields(y.ClientData, map[string]any{"type": &kind, "challenge": &challenge})
	switch want := YesChallenge(person, y.Holds, y.Ticket); {
	case !readable || kind != "webauthn.get" || challenge != base64.RawURLEncoding.EncodeToString(want):
		return errors.New("the passkey was asked to sign something else")
	case len(y.AuthenticatorData) < leastData || y.AuthenticatorData[flagsAt]&personChecked != personChecked:
		return errors.New("the passkey did not check who held it")
	}
	key, err := ParsePasskey(y.Key)
	if err != nil {
		return err
	}
	clientHash := sha256.Sum256(y.ClientData)
	if !isSigned(key, slices.Concat(y.AuthenticatorData, clientHash[:]), y.Signature) {
		return errors.New("the signature is not the passkey's")
	}
	return nil
}

// ParsePasskey reads a key of a kind that a Yes may have.
func ParsePasskey(der []byte) (crypto.PublicKey, error) {
	key, _ := x509.ParsePKIXPublicKey(der) // what it cannot read is of no kind
	known := false
	switch key := key.(type) {
	case ed25519.PublicKey:
		known = true
	case *ecdsa.PublicKey:
		known = key.Curve == elliptic.P256()
	case *rsa.PublicKey:
		known = key.N.BitLen() >= 2048 && key.N.BitLen() <= 4096
	}
	if again, _ := x509.MarshalPKIXPublicKey(key); !known || !bytes.Equal(again, der) {
		return nil, errors.New("the passkey is not Ed25519, P-256, or RSA of 2,048 to 4,096 bits")
	}
	return key, nil
}

func isSigned(key crypto.PublicKey, message, signature []byte) bool {
	sum := sha256.Sum256(message)
	switch key := key.(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(key, message, signature)
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, sum[:], signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], signature) == nil
	}
	return false
}

// readFields reads some fields of a JSON object, each by its exact name, and reports whether all were there.
// It refuses JSON that another reader might take otherwise.
func readFields(text []byte, into map[string]any) bool {
	var fields map[string]json.RawMessage
	strict, err := canon.FromJSON(text)
	if err != nil || json.Unmarshal(strict, &fields) != nil {
		return false
	}
	for name, value := range into {
		if string(fields[name]) == "null" || json.Unmarshal(fields[name], value) != nil {
			return false
		}
	}
	return true
}

// A Signer is a passkey, and the name in which it said Yes.
type Signer struct{ Person, Passkey string }

// checkSigned verifies a fact of signedKind.
func (f Fact) checkSigned() (Signer, error) {
	var y SignedYes
	var act, digest string
	readable := readFields(f.Subject, map[string]any{
		"act": &act, "digest": &digest, "holds": &y.Holds, "ticket": &y.Ticket, "key": &y.Key,
		"authenticator_data": &y.AuthenticatorData, "client_data": &y.ClientData, "signature": &y.Signature,
	})
	id, ofHold := strings.CutPrefix(f.Ref, "holds/")
	arguments, kept := f.Attached["arguments"]
	switch sum := sha256.Sum256([]byte(arguments.Text)); {
	case !readable || !ofHold || len(f.Chain) != 2:
		return Signer{}, errors.New("it is malformed")
	case !slices.Contains(y.Holds, HoldHash(id, act, digest)):
		return Signer{}, errors.New("the passkey signed for another hold, act or digest")
	case kept && hex.EncodeToString(sum[:]) != digest:
		return Signer{}, errors.New("its arguments are not those whose digest was signed")
	}
	return Signer{f.Chain[1], PasskeyID(y.Key)}, y.Verify(f.Chain[1])
}

// countSigned verifies and counts a fact, if it is of signedKind.
func (r *Report) countSigned(f Fact) error {
	if f.Kind != signedKind {
		return nil
	}
	signer, err := f.checkSigned()
	if err != nil {
		return err
	}
	if r.Signed == nil {
		r.Signed = make(map[Signer]uint64)
	}
	r.Signed[signer]++
	return nil
}
