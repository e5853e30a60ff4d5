// Package passkey is a cell's side of WebAuthn. Each of its errors is one of a few phrases, fit for a fact.
package passkey

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/url"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/cellward/cellward/did/audit"
)

const (
	answerBytes = 24 << 10 // of a credential's JSON
	signedBytes = 2 << 10  // of what an assertion signs, which facts keep
	timeout     = 5 * 60 * 1000
)

var (
	errMalformed = errors.New("malformed answer")
	errOrigin    = errors.New("wrong origin")
	errChallenge = errors.New("wrong challenge")
	errInvalid   = errors.New("answer does not verify")
	errCloned    = errors.New("counter went back, as a copied key's would")
)

// algorithms are those whose signatures an export can carry.
var algorithms = []protocol.CredentialParameter{
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgEdDSA},
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgES256},
	{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgRS256},
}

// A Key is the public half of a passkey, as it is stored.
type Key struct {
	ID     []byte `json:"id"`
	User   []byte `json:"user"`
	Host   string `json:"host"`
	COSE   []byte `json:"cose"`
	Public []byte `json:"public"` // the same key, as a SubjectPublicKeyInfo
	Count  uint32 `json:"count"`
	Synced bool   `json:"synced"` // WebAuthn's "backup eligible"
}

// user makes a Key a webauthn.User.
type user struct{ *Key }

func (u user) WebAuthnID() []byte        { return u.User }
func (user) WebAuthnName() string        { return "" }
func (user) WebAuthnDisplayName() string { return "" }

func (u user) WebAuthnCredentials() []webauthn.Credential {
	return []webauthn.Credential{{
		ID: u.ID, PublicKey: u.COSE, Flags: webauthn.CredentialFlags{BackupEligible: u.Synced},
		Authenticator: webauthn.Authenticator{SignCount: u.Count},
	}}
}

type object = map[string]any

var encode = base64.RawURLEncoding.EncodeToString

func text(options object) string {
	b, _ := json.Marshal(options) // all of it is plain
	return string(b)
}

func descriptors(keys []*Key) []object {
	all := []object{}
	for _, k := range keys {
		all = append(all, object{"type": "public-key", "id": encode(k.ID)})
	}
	return all
}

// CreationOptions returns what has a browser make a passkey, on a device that has none of those given. It names
// no host, so the browser takes the page's. The challenge is the user's handle too, so no passkey replaces another.
func CreationOptions(cell, person string, challenge []byte, had []*Key) string {
	return text(object{
		"rp":        object{"name": "Cellward " + cell},
		"user":      object{"id": encode(challenge), "name": person, "displayName": person + " at " + cell},
		"challenge": encode(challenge), "timeout": timeout,

		"pubKeyCredParams": algorithms, "excludeCredentials": descriptors(had),
		"authenticatorSelection": object{"residentKey": "required", "userVerification": "required"},
	})
}

// RequestOptions returns what has a browser sign with one of some passkeys or, given none, with any.
func RequestOptions(challenge []byte, allowed []*Key) string {
	return text(object{
		"challenge": encode(challenge), "timeout": timeout,
		"allowCredentials": descriptors(allowed), "userVerification": "required",
	})
}

// party returns the relying party at which a browser says that it was, if that is one of the origins.
func party(said protocol.CollectedClientData, origins []string, challenge []byte) (*webauthn.WebAuthn, error) {
	at, err := url.Parse(said.Origin)
	if err != nil || !slices.Contains(origins, said.Origin) {
		return nil, errOrigin
	}
	if said.Challenge != encode(challenge) {
		return nil, errChallenge
	}
	rp, err := webauthn.New(&webauthn.Config{
		RPID: at.Hostname(), RPDisplayName: "Cellward", RPOrigins: []string{said.Origin},
	})
	if err != nil {
		return nil, errOrigin
	}
	return rp, nil
}

// Register returns the passkey that a browser made for CreationOptions.
func Register(answer string, origins []string, challenge []byte) (*Key, error) {
	if len(answer) > answerBytes {
		return nil, errMalformed
	}
	made, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return nil, errMalformed
	}
	rp, err := party(made.Response.CollectedClientData, origins, challenge)
	if err != nil {
		return nil, err
	}
	made.ClientExtensionResults = protocol.AuthenticationExtensionsClientOutputs{} // password managers add their own
	k := &Key{User: challenge, Host: rp.Config.RPID}
	c, err := rp.CreateCredential(user{k}, webauthn.SessionData{
		Challenge: encode(challenge), UserID: k.User, CredParams: algorithms,
		UserVerification: protocol.VerificationRequired,
	}, made)
	if err != nil {
		return nil, errInvalid
	}
	block, _ := pem.Decode([]byte(webauthncose.DisplayPublicKey(c.PublicKey)))
	if block == nil {
		return nil, errInvalid
	}
	k.ID, k.COSE, k.Public = c.ID, c.PublicKey, block.Bytes
	k.Count, k.Synced = c.Authenticator.SignCount, c.Flags.BackupEligible
	_, err = audit.ParsePasskey(k.Public)
	return k, err
}

// An Assertion is a browser's answer to RequestOptions, which has yet to be verified.
type Assertion struct {
	parsed *protocol.ParsedCredentialAssertionData
}

// ReadAssertion reads a credential's JSON.
func ReadAssertion(answer string) (Assertion, error) {
	if len(answer) > answerBytes {
		return Assertion{}, errMalformed
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return Assertion{}, errMalformed
	}
	if raw := parsed.Raw.AssertionResponse; len(raw.AuthenticatorData)+len(raw.ClientDataJSON) > signedBytes {
		return Assertion{}, errMalformed
	}
	parsed.ClientExtensionResults = protocol.AuthenticationExtensionsClientOutputs{} // as in Register
	return Assertion{parsed}, nil
}

// KeyID returns the ID of the Key that is said to have signed.
func (a Assertion) KeyID() []byte { return a.parsed.RawID }

// Verify checks the assertion against a key, whose Count it advances. It returns what a fact keeps of it.
func (a Assertion) Verify(k *Key, origins []string, challenge []byte) (*audit.SignedYes, error) {
	rp, err := party(a.parsed.Response.CollectedClientData, origins, challenge)
	if err != nil {
		return nil, err
	}
	if rp.Config.RPID != k.Host {
		return nil, errOrigin
	}
	session := webauthn.SessionData{
		Challenge: encode(challenge), UserID: k.User, UserVerification: protocol.VerificationRequired,
	}
	c, err := rp.ValidateLogin(user{k}, session, a.parsed)
	if err != nil {
		return nil, errInvalid
	}
	if c.Authenticator.CloneWarning {
		return nil, errCloned
	}
	k.Count = c.Authenticator.SignCount
	raw := a.parsed.Raw.AssertionResponse
	return &audit.SignedYes{
		Key: k.Public, AuthenticatorData: raw.AuthenticatorData, ClientData: raw.ClientDataJSON, Signature: raw.Signature,
	}, nil
}
