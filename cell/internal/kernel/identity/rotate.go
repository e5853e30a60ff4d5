package identity

import (
	"slices"

	"github.com/cellward/cellward/did"
	"github.com/cellward/cellward/raftstore"
)

// Each method here changes a Sealed, which the caller stores. secret is this node's.

// RotateKey gives the cell a new key, which the old one names as its successor.
func (c *Sealed) RotateKey(secret did.Secret, stolen bool) error {
	cell, err := c.Unseal(secret)
	if err != nil {
		return err
	}
	next := did.NewKey()
	c.Did = string(next.DID())
	c.SealedSeed = cell.Vault.Seal(seedLabel, next.Seed())
	c.Lineage, err = cell.Lineage.Succeed(cell.Key, next.DID(), stolen)
	return err
}

// Rotating reports whether nodes may have different secrets.
func (c *Sealed) Rotating() bool { return len(c.Secrets) > 1 }

// Wanted returns the fingerprint of the secret that each node is to have, or "" if there has only been one.
func (c *Sealed) Wanted() string {
	if len(c.Secrets) == 0 {
		return ""
	}
	return c.Secrets[len(c.Secrets)-1].Fingerprint
}

// NodeKeys returns the keys by which nodes may know each other.
func (c *Sealed) NodeKeys() raftstore.Keys {
	keys := raftstore.Keys{Generation: c.Generation}
	for _, s := range c.Secrets {
		keys.Accepted = append(keys.Accepted, s.Fingerprint)
	}
	return keys
}

// Want lets nodes change to another secret, which is known only by what is public of it.
func (c *Sealed) Want(secret did.Secret, fingerprint string, recipient []byte) error {
	vault, err := c.unwrap(secret)
	if err != nil {
		return err
	}
	sent, err := did.WrapFor(recipient, vault)
	if err != nil {
		return err
	}
	if len(c.Secrets) == 0 {
		c.Secrets = []*Secret{{Fingerprint: secret.Fingerprint()}}
	}
	c.Secrets = slices.DeleteFunc(c.Secrets, func(s *Secret) bool { return s.Fingerprint == fingerprint })
	c.Secrets = append(c.Secrets, &Secret{Fingerprint: fingerprint, SentKey: sent})
	c.Generation++
	return nil
}

// Settle drops every secret but this node's, under which there is then a new data key.
func (c *Sealed) Settle(secret did.Secret) error {
	cell, err := c.Unseal(secret)
	if err != nil {
		return err
	}
	vault := cell.Vault.Renew()
	c.WrappedKey = secret.Wrap(vault)
	c.SealedSeed = vault.Seal(seedLabel, cell.Key.Seed())
	c.Secrets = []*Secret{{Fingerprint: secret.Fingerprint()}}
	c.Generation++
	return nil
}
