package harness

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cellward/cellward/cell"
)

// TakeBackup writes a backup of the cell to a file.
func (c *Cell) TakeBackup() (file string) {
	file = filepath.Join(c.T.TempDir(), "backup")
	Check(c.T, os.WriteFile(file, []byte(c.Nodes[len(c.Nodes)-1].Expect(200, "", "GET /v1/backup", "").Body), 0o600))
	return file
}

// Restore deletes every directory of the cell, and brings it back as one node.
func (c *Cell) Restore(file string) {
	c.Stop()
	for _, n := range c.Nodes {
		Check(c.T, os.RemoveAll(n.Config.Dir))
	}
	c.Nodes = c.Nodes[:1]
	_, err := cell.Restore(file, c.Nodes[0].Config.Dir, c.SecretFile)
	Check(c.T, err)
	c.Nodes[0].Open()
	c.TakeSeat()
}

// Decrypted returns the keys and values of a backup, run together.
func (c *Cell) Decrypted(backup string) string {
	var rows strings.Builder
	Must(cell.VerifyBackup(strings.NewReader(backup), Must(cell.ReadSecret(c.SecretFile)), func(key, value []byte) {
		rows.Write(key)
		rows.Write(value)
	}))
	return rows.String()
}

// Stored returns all that the cell's store has now.
func (c *Cell) Stored() string { return c.Decrypted(string(Must(os.ReadFile(c.TakeBackup())))) }
