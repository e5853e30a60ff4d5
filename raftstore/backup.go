package raftstore

import (
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"golang.org/x/crypto/chacha20poly1305"
)

// A backup is a line of magic, a header, and a dump. From format 2 the dump is an age file.
const (
	backupMagic    = "cellward backup\n"
	encryptedSince = 2
)

// A BackupHeader is the part of a backup that is in clear.
type BackupHeader struct {
	Format  int    `json:"format"`
	Cell    string `json:"cell"`
	Cluster string `json:"cluster"`
	Epoch   uint64 `json:"epoch"`
	Key     string `json:"key"`
}

// Encrypted reports whether the rest of the backup is.
func (h BackupHeader) Encrypted() bool { return h.Format >= encryptedSince }

// seed ties the header to the dump's checksum.
func (h BackupHeader) seed() []byte {
	return fmt.Appendf(nil, "%d %s %s %d %s", h.Format, h.Cell, h.Cluster, h.Epoch, h.Key)
}

// Backup writes all that this node has applied to w, as of one instant, encrypted
// under the node's key. It holds up no transaction.
func (s *Store) Backup(w io.Writer) error {
	id, key := s.identity(), s.credentials.key()
	header := BackupHeader{formatVersion, id.Cell, id.Cluster, id.Epoch, publicText(key)}
	if _, err := io.WriteString(w, backupMagic); err != nil {
		return err
	}
	if err := writeFrame(w, header); err != nil {
		return err
	}
	encrypted, err := age.Encrypt(w, backupKey(key))
	if err != nil {
		return err
	}
	if err := s.Peek(func(tx *Tx) error { return writeDump(encrypted, tx.base, header.seed()) }); err != nil {
		return err
	}
	return encrypted.Close()
}

// ReadBackup passes each of a backup's keys and values to use, which must not keep them. They can be trusted
// only once it has returned nil.
func ReadBackup(r io.Reader, key ed25519.PrivateKey, use func(key, value []byte) error) (BackupHeader, error) {
	h, dump, err := openBackup(r, key)
	if err != nil {
		return h, err
	}
	return h, readDump(dump, h.seed(), use)
}

func openBackup(r io.Reader, key ed25519.PrivateKey) (h BackupHeader, dump io.Reader, err error) {
	magic := make([]byte, len(backupMagic))
	if _, err := io.ReadFull(r, magic); err != nil || string(magic) != backupMagic {
		return h, nil, errors.New("this is not a cellward backup")
	}
	if err := readFrame(r, &h); err != nil {
		return h, nil, errTornDump
	}
	switch {
	case h.Format > formatVersion:
		return h, nil, fmt.Errorf("the backup has format %d and this build reads up to %d; use a newer cellward",
			h.Format, formatVersion)
	case h.Key != publicText(key):
		return h, nil, fmt.Errorf("%w: the backup is of cell %s, which had another when it was taken", ErrWrongKey, h.Cell)
	case !h.Encrypted():
		return h, r, nil
	}
	plain, err := age.Decrypt(r, backupKey(key))
	if err != nil {
		return h, nil, fmt.Errorf("%w: %w", errTornDump, err)
	}
	return h, decrypted{plain}, nil
}

// decrypted says what it means that a part of an age file cannot be read.
type decrypted struct{ io.Reader }

func (d decrypted) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errTornDump, err)
	}
	return n, err
}

// A backupKey wraps an age file's key. Unlike age's own recipients it is symmetric, so only
// a holder of the cell's key can have made a backup that opens.
type backupKey ed25519.PrivateKey

const backupStanza = "cellward/backup/v1"

// aead returns a cipher that is used once, for one salt.
func (k backupKey) aead(salt string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, ed25519.PrivateKey(k).Seed(), []byte(salt), backupStanza, chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	return chacha20poly1305.New(key)
}

// Wrap implements age.Recipient.
func (k backupKey) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	salt := rand.Text()
	aead, err := k.aead(salt)
	if err != nil {
		return nil, err
	}
	body := aead.Seal(nil, make([]byte, aead.NonceSize()), fileKey, nil)
	return []*age.Stanza{{Type: backupStanza, Args: []string{salt}, Body: body}}, nil
}

// Unwrap implements age.Identity.
func (k backupKey) Unwrap(stanzas []*age.Stanza) (fileKey []byte, err error) {
	if len(stanzas) != 1 || stanzas[0].Type != backupStanza || len(stanzas[0].Args) != 1 {
		return nil, age.ErrIncorrectIdentity
	}
	aead, err := k.aead(stanzas[0].Args[0])
	if err != nil {
		return nil, err
	}
	return aead.Open(nil, make([]byte, aead.NonceSize()), stanzas[0].Body, nil)
}
