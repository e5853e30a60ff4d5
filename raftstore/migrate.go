package raftstore

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
)

// migrate brings a locked directory to the present format. Writing the identity is
// the point of no return. Until then the old log is only read, so that either
// build can still start on the directory, and a crash repeats the copy whole.
func migrate(d *disk) error {
	id, err := readIdentity(d.dir)
	if err != nil || id.Format == formatVersion {
		return err
	}
	if id.member() && !id.Rebuilt { // the others begin a new log
		if err := copyFormat1Log(d); err != nil {
			_ = os.Remove(filepath.Join(d.dir, logFileName))
			return err
		}
	}
	d.at("migrate-copied")
	id.Format = formatVersion
	if err := id.write(d.dir); err != nil {
		return err
	}
	d.at("migrate-marked")
	d.log.Info("migrated the data directory", "format", formatVersion)
	return nil
}

func copyFormat1Log(d *disk) error {
	unwritten := func(cause error) error {
		if cause == nil {
			return nil
		}
		return fmt.Errorf("copy %s to %s in %s: %w; nothing is lost: mend the disk or free some space, "+
			"then start the node again",
			format1Dir, logFileName, d.dir, cause)
	}
	file, err := createLogFile(d)
	if err != nil {
		return unwritten(err)
	}
	defer file.bolt.Close() // each change has been synced
	vote, err := readFormat1Log(d.dir, func(entries []*raft.Log) error {
		d.at("migrate-entries")
		return unwritten(file.append(entries))
	})
	if err != nil {
		return err
	}
	for key, value := range vote {
		d.at("migrate-vote")
		if err := file.set(key, []byte(value)); err != nil {
			return unwritten(err)
		}
	}
	return nil
}

// removeFormat1Log ends a migration. The new log must have been opened, which checks
// it and syncs the directory.
func removeFormat1Log(d *disk) error { return os.RemoveAll(filepath.Join(d.dir, format1Dir)) }
