package people

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/cellward/cellward/cell/internal/client/passkey"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
	"github.com/cellward/cellward/cell/internal/kernel/record"
	"github.com/cellward/cellward/cell/internal/kernel/rpc"
	"github.com/cellward/cellward/did/audit"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
	"github.com/cellward/cellward/raftstore"
)

var (
	passkeys     = raftstore.NewTable("passkey", (*Passkey).rowKey)
	byCredential = passkeys.Index("passkey.credential", func(k *Passkey) raftstore.Key {
		return raftstore.Text(k.Credential)
	})
)

// The purposes of tickets.
const (
	toLogIn  = "log in"
	toSayYes = "say Yes"
)

func toMakePasskey(person string) string { return "make a passkey for " + person }

func (k *Passkey) rowKey() raftstore.Key { return raftstore.Text(k.Person).Text(k.Id) }

func (k *Passkey) public() (key *passkey.Key) {
	_ = json.Unmarshal(k.Key, &key) // put wrote it
	return key
}

func (k *Passkey) put(tx *raftstore.Tx, key *passkey.Key) {
	k.Key, _ = json.Marshal(key) // all of it is plain
	passkeys.Put(tx, k)
}

func (k *Passkey) show() *cellwardv1.Passkey {
	return &cellwardv1.Passkey{
		Id: k.Id, Label: k.Label, Host: k.public().Host, AddedAt: rpc.Time(k.AddedAt), UsedAt: rpc.Time(k.UsedAt),
	}
}

func passkeysOf(tx *raftstore.Tx, name string) []*Passkey {
	return slices.Collect(passkeys.Scan(tx, raftstore.Range{Prefix: raftstore.Text(name)}))
}

func publicKeysOf(tx *raftstore.Tx, name string) (keys []*passkey.Key) {
	for _, k := range passkeysOf(tx, name) {
		keys = append(keys, k.public())
	}
	return keys
}

func dropPasskeys(tx *raftstore.Tx, name string) {
	for _, k := range passkeysOf(tx, name) {
		passkeys.Delete(tx, k.rowKey())
	}
}

// credentials returns the hash of all with which a person proves themselves to the cell.
func (p *Person) credentials(tx *raftstore.Tx) string {
	all := slices.Clone(p.SealedSecret)
	for _, k := range passkeysOf(tx, p.Name) {
		all = append(all, k.Id...)
	}
	return record.Hash(all)
}

func (p *Person) hasCredential(tx *raftstore.Tx) bool {
	return len(p.SealedSecret) > 0 || len(passkeysOf(tx, p.Name)) > 0
}

// challengeOf returns what a passkey signs for a ticket, unless that is a Yes.
func challengeOf(ticket string) []byte {
	sum := sha256.Sum256([]byte("cellward/ticket/v1\n" + ticket))
	return sum[:]
}

func (s *Service) creationChallenge(name string, had []*passkey.Key) *cellwardv1.PasskeyChallenge {
	ticket := NewTicket(s.Cell(), toMakePasskey(name), nil)
	options := passkey.CreationOptions(s.Cell().Name, name, challengeOf(ticket), had)
	return &cellwardv1.PasskeyChallenge{Ticket: ticket, Options: options}
}

// register checks the passkey that a browser has made for a person, and stores it.
func (s *Service) register(
	tx *raftstore.Tx, cause record.Cause, name, label string, made *cellwardv1.PasskeyAnswer,
) (*Passkey, error) {
	if err := hold.CheckUpgraded(tx, "a passkey"); err != nil {
		return nil, err
	}
	origins, err := s.Site.Origins()
	if err != nil {
		return nil, err
	}
	ticket, err := OpenTicket(tx, s.Cell(), toMakePasskey(name), made.GetTicket(), nil)
	if err != nil {
		return nil, Refusal{"passkey", err.Error(), name}
	}
	key, err := passkey.Register(made.Credential, origins, challengeOf(made.Ticket))
	if err != nil {
		return nil, Refusal{"passkey", err.Error(), name}
	}
	k := &Passkey{
		Id: audit.PasskeyID(key.Public), Person: name, Credential: record.Hash(key.ID),
		Label: cmp.Or(rpc.Brief(label, labelLength), "passkey"), AddedAt: tx.Now().UnixNano(),
	}
	if _, err := byCredential.Get(tx, raftstore.Text(k.Credential)); err == nil || passkeys.Has(tx, k.rowKey()) {
		return nil, Refusal{"passkey", "registered already", name}
	}
	ticket.Spend(tx)
	k.put(tx, key)
	return k, cause.Append(tx, "passkey.added", "people/"+name, record.Subject{"id": k.Id, "host": key.Host})
}

// A claim is a passkey's answer, and what it must be.
type claim struct {
	*cellwardv1.PasskeyAnswer
	purpose   string
	challenge []byte
	person    string // or "" for whoever's passkey it is
}

func loginClaim(a *cellwardv1.PasskeyAnswer, person string) claim {
	return claim{a, toLogIn, challengeOf(a.GetTicket()), person}
}

// verify returns the passkey that signed, and uses up its ticket. A Refusal comes before anything is written.
func (s *Service) verify(tx *raftstore.Tx, c claim) (*Passkey, *audit.SignedYes, error) {
	origins, err := s.Site.Origins()
	if err != nil {
		return nil, nil, err
	}
	assertion, err := passkey.ReadAssertion(c.GetCredential())
	if err != nil {
		return nil, nil, Refusal{"passkey", err.Error(), c.person}
	}
	k, err := byCredential.Get(tx, raftstore.Text(record.Hash(assertion.KeyID())))
	if err != nil || c.person != "" && k.Person != c.person { // any fault but a missing row is kept by the transaction
		return nil, nil, Refusal{"passkey", "unknown passkey", c.person}
	}
	ticket, err := OpenTicket(tx, s.Cell(), c.purpose, c.Ticket, nil)
	if err != nil {
		return nil, nil, Refusal{"passkey", err.Error(), k.Person}
	}
	key := k.public()
	signed, err := assertion.Verify(key, origins, c.challenge)
	if err != nil {
		return nil, nil, Refusal{"passkey", err.Error(), k.Person}
	}
	if p := lookUp(tx, k.Person); !p.isActive() {
		return nil, nil, Refusal{"passkey", "the person is " + p.shownStatus(), k.Person}
	}
	ticket.Spend(tx)
	k.UsedAt = tx.Now().UnixNano()
	k.put(tx, key)
	return k, signed, nil
}

// CheckPasskey implements hold.People.
func (d Directory) CheckPasskey(
	tx *raftstore.Tx, name string, holds []string, a *cellwardv1.PasskeyAnswer,
) (*audit.SignedYes, error) {
	_, signed, err := d.service.verify(tx, claim{a, toSayYes, audit.YesChallenge(name, holds, a.Ticket), name})
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return nil, d.service.Refusals.note(tx, refusal)
	} else if err != nil {
		return nil, err
	}
	signed.Holds, signed.Ticket = holds, a.Ticket
	if err := signed.Verify(name); err != nil { // one that an export's reader refused would spoil every export
		return nil, d.service.Refusals.note(tx, Refusal{"passkey", err.Error(), name})
	}
	return signed, nil
}

// prove checks the passkey or else the code that a seated person gives. A wrong code is no error, as in passes.
func (s *Service) prove(tx *raftstore.Tx, name, code string, a *cellwardv1.PasskeyAnswer) (bool, error) {
	if a == nil {
		return passes(checkSeatedCode(tx, s.Cell(), lookUp(tx, name), code))
	}
	_, _, err := s.verify(tx, loginClaim(a, name))
	return err == nil, err
}
