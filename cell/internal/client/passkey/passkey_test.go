package passkey

import (
	"slices"
	"testing"
)

// An error goes into a fact, so none may have a caller's text.
func FuzzAnAnswerThatNobodySignedIsRefusedInSetWords(f *testing.F) {
	const origin = "https://cell.example"
	challenge := make([]byte, 32)
	for _, kind := range []string{"webauthn.get", "webauthn.create"} {
		client := text(object{"type": kind, "challenge": encode(challenge), "origin": origin})
		f.Add([]byte(client), make([]byte, 37))
		f.Add([]byte(client), []byte("\xa3cfmtdnonegattStmt\xa0hauthDataA\x00"))
	}
	f.Add([]byte(`{"origin":"%"}`), make([]byte, 37))
	f.Fuzz(func(t *testing.T, client, data []byte) {
		answer := text(object{"id": "AQ", "rawId": "AQ", "type": "public-key", "response": object{
			"clientDataJSON": encode(client), "authenticatorData": encode(data), "attestationObject": encode(data),
		}})
		known := []error{errMalformed, errOrigin, errChallenge, errInvalid}
		a, err := ReadAssertion(answer)
		if err == nil {
			_, err = a.Verify(&Key{ID: []byte{1}, Host: "cell.example"}, []string{origin}, challenge)
		}
		if !slices.Contains(known, err) {
			t.Errorf("as an assertion: %v", err)
		}
		if _, err := Register(answer, []string{"https://other.example"}, challenge); !slices.Contains(known, err) {
			t.Errorf("as a registration: %v", err)
		}
	})
}
