package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
)

// A Passkey is a browser with one P-256 credential.
type Passkey struct {
	Origin     string
	Count      uint32
	Unverified bool // it does not check who holds it

	id  []byte
	key *ecdsa.PrivateKey
}

// Origin returns that of the node's page, where a passkey works.
func (n *Node) Origin() string {
	return "http://" + strings.Replace(n.HTTP, "127.0.0.1", "localhost", 1)
}

// NewPasskey returns a passkey that no cell knows yet.
func (n *Node) NewPasskey() *Passkey {
	return &Passkey{Origin: n.Origin(), id: []byte(rand.Text()), key: Must(ecdsa.GenerateKey(elliptic.P256(), nil))}
}

var encode = base64.RawURLEncoding.EncodeToString

// begin returns the client's and the authenticator's data for a challenge.
func (k *Passkey) begin(kind string, challenge Fields, flags byte) (client, data []byte) {
	var options struct{ Challenge string }
	if err := json.Unmarshal([]byte(challenge["options"].(string)), &options); err != nil {
		panic(err)
	}
	if !k.Unverified {
		flags |= 0x04
	}
	k.Count++
	host := sha256.Sum256([]byte(Must(url.Parse(k.Origin)).Hostname()))
	client = []byte(JSONOf(Fields{"type": kind, "challenge": options.Challenge, "origin": k.Origin}))
	return client, binary.BigEndian.AppendUint32(append(host[:], flags|0x01), k.Count)
}

func (k *Passkey) answer(challenge, response Fields) Fields {
	credential := Fields{"id": encode(k.id), "rawId": encode(k.id), "type": "public-key", "response": response}
	return Fields{"ticket": challenge["ticket"], "credential": JSONOf(credential)}
}

// Make answers a challenge to make a passkey.
func (k *Passkey) Make(challenge Fields) Fields {
	client, data := k.begin("webauthn.create", challenge, 0x40)
	point := Must(k.key.PublicKey.Bytes())
	cose := Must(webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]}))
	data = slices.Concat(data, make([]byte, 17), []byte{byte(len(k.id))}, k.id, cose)
	object := Must(webauthncbor.Marshal(Fields{"fmt": "none", "attStmt": Fields{}, "authData": data}))
	return k.answer(challenge, Fields{"clientDataJSON": encode(client), "attestationObject": encode(object)})
}

// Sign answers a challenge to log in or to say Yes.
func (k *Passkey) Sign(challenge Fields) Fields {
	client, data := k.begin("webauthn.get", challenge, 0)
	clientHash := sha256.Sum256(client)
	sum := sha256.Sum256(slices.Concat(data, clientHash[:]))
	return k.answer(challenge, Fields{
		"clientDataJSON": encode(client), "authenticatorData": encode(data),
		"signature": encode(Must(ecdsa.SignASN1(rand.Reader, k.key, sum[:]))),
	})
}

// Stranger returns a caller with no seat.
func (n *Node) Stranger() *Caller { return &Caller{Node: n, Name: "a stranger"} }

// Seated returns whoever was issued a seat.
func (n *Node) Seated(issued Answer) *Caller {
	return &Caller{Node: n, Name: issued.Text("person"), Seat: issued.Text("token"), SeatID: issued.Text("id")}
}

// Invite returns the code of an invitation that works.
func (w *Caller) Invite(name string) string {
	w.Node.Cell.T.Helper()
	invitation := w.Do("POST /v1/invitations", Fields{"name": name})
	w.haveSeconded(invitation.Text("hold_id"))
	return invitation.Text("code")
}

// Acceptance returns the request with which a passkey accepts an invitation.
func (n *Node) Acceptance(invitation string, k *Passkey) Fields {
	n.Cell.T.Helper()
	read := n.Stranger().Do("POST /v1/invitations:read", Fields{"invitation": invitation})
	return Fields{"invitation": invitation, "passkey": k.Make(read.JSON["passkey"].(Fields))}
}

// Invited returns a new person, who is seated and has a passkey.
func (w *Caller) Invited(name string) *Caller {
	w.Node.Cell.T.Helper()
	n, k := w.Node, w.Node.NewPasskey()
	person := n.Seated(n.Stranger().Do("POST /v1/invitations:accept", n.Acceptance(w.Invite(name), k)))
	person.Key = k
	return person
}

// Proof returns the caller's passkey's answer to a login's challenge.
func (w *Caller) Proof() Fields { return w.Key.Sign(w.Do("POST /v1/passkeys:challenge", nil).JSON) }

// Seen returns holds as a Yes to several names them.
func (w *Caller) Seen(ids ...string) (seen []Fields) {
	for _, id := range ids {
		seen = append(seen, Fields{"id": id, "digest": w.Hold(id).Digest})
	}
	return seen
}

// SignYes returns the caller's passkey's Yes to some holds.
func (w *Caller) SignYes(ids ...string) Fields {
	w.Node.Cell.T.Helper()
	return w.Key.Sign(w.Do("POST /v1/holds:challenge", Fields{"holds": w.Seen(ids...)}).JSON)
}

// NewKey returns the request that adds a new passkey of the caller's, but for their proof, and that passkey.
func (w *Caller) NewKey() (Fields, *Passkey) {
	w.Node.Cell.T.Helper()
	k := w.Node.NewPasskey()
	return Fields{"made": k.Make(w.Do("POST /v1/passkeys:begin", nil).JSON)}, k
}
