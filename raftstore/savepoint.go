package raftstore

// An undo is what a key had among a transaction's writes before one more.
type undo struct {
	key     string
	value   []byte
	written bool
}

// Savepoint runs fn, and takes back all that it wrote if it returns an error. The
// transaction goes on either way. Savepoints nest.
//
// Only writes are taken back. A row that fn changed in memory is the caller's to
// read again, and a fault of the store still fails the whole transaction.
func (tx *Tx) Savepoint(fn func() error) error {
	mark, size := len(tx.undos), tx.size
	tx.savepoints++
	err := fn()
	tx.savepoints--
	if err != nil {
		tx.rollBack(mark)
		tx.size = size
	}
	if tx.savepoints == 0 {
		tx.undos = tx.undos[:0]
	}
	return err
}

// noteUndo is called before each write.
func (tx *Tx) noteUndo(key string) {
	if tx.savepoints > 0 {
		value, written := tx.writes[key]
		tx.undos = append(tx.undos, undo{key, value, written})
	}
}

func (tx *Tx) rollBack(mark int) {
	for i := len(tx.undos) - 1; i >= mark; i-- {
		if u := tx.undos[i]; u.written {
			tx.writes[u.key] = u.value
		} else {
			delete(tx.writes, u.key)
		}
	}
	tx.undos = tx.undos[:mark]
}
