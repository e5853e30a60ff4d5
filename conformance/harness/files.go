package harness

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cellward/cellward/cell"
)

// EachRow passes use the table, the key and the value of each row in a new backup of the cell.
func (c *Cell) EachRow(use func(table string, key, value []byte)) {
	backup := Must(os.Open(c.TakeBackup()))
	defer backup.Close()
	Must(cell.VerifyBackup(backup, Must(cell.ReadSecret(c.SecretFile)), func(key, value []byte) {
		table, rest, _ := bytes.Cut(key, []byte("/"))
		use(string(table), rest, value)
	}))
}

func has(b []byte, words string) bool {
	return bytes.Contains(bytes.ToLower(b), []byte(strings.ToLower(words)))
}

// RowsWith returns the table of each row in a new backup that has some words, in any case.
func (c *Cell) RowsWith(words string) (tables []string) {
	c.EachRow(func(table string, key, value []byte) {
		if has(key, words) || has(value, words) {
			tables = append(tables, table)
		}
	})
	return tables
}

// FilesWith returns those of a closed node's files that have some words, as they are or decoded.
func (n *Node) FilesWith(words string) (names []string) {
	Check(n.Cell.T, filepath.WalkDir(n.Config.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if has(Must(os.ReadFile(path)), words) || strings.HasSuffix(path, ".sst") && has(n.decodeTable(path), words) {
			names = append(names, entry.Name())
		}
		return nil
	}))
	return names
}

// decodeTable returns every key and value of one of Pebble's tables, those that are overwritten or deleted too.
func (n *Node) decodeTable(path string) (all []byte) {
	t, options := n.Cell.T, &pebble.Options{}
	options.EnsureDefaults()
	file := Must(sstable.NewSimpleReadable(Must(vfs.Default.Open(path))))
	table := Must(sstable.NewReader(t.Context(), file, options.MakeReaderOptions()))
	defer table.Close()
	rows := Must(table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles))
	defer rows.Close()
	for row := rows.First(); row != nil; row = rows.Next() {
		value, _, err := row.Value(nil)
		Check(t, err)
		all = append(append(all, row.K.UserKey...), value...)
	}
	return all
}
