package raftstore

import "os"

// Bolt lengthens its file with a hole, so each commit to a growing log also has to find blocks and
// sync their map. Zeros that are written ahead of it pay that once for many commits. A commit
// that outruns them leaves a hole, of up to 16 MiB.

// extendWithZeros adds zeroBytes to a Bolt file, if fewer than that follow its last page. It writes only
// past the file's end, and must not run beside a commit. The next one syncs what it wrote.
func extendWithZeros(file *os.File) error {
	meta, end, err := measureBolt(file)
	if err != nil || end-meta.used() >= zeroBytes {
		return err
	}
	// Linux caches one long write as one piece, and would sync all of it for a change to any page.
	page := make([]byte, meta.PageSize)
	for at := end; at < end+zeroBytes; at += uint64(len(page)) {
		if _, err := file.WriteAt(page, int64(at)); err != nil {
			return err
		}
	}
	return nil
}

// keepZerosAhead looks at the file only after each quarter of zeroBytes, so a new log stays small.
func (f *logFile) keepZerosAhead(appended int) {
	f.sinceZeros += appended
	if f.sinceZeros < zeroBytes/4 {
		return
	}
	f.sinceZeros = 0
	_ = extendWithZeros(f.file) // Bolt needs none of it, and meets any lasting fault itself
}
