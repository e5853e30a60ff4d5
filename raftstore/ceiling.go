package raftstore

// Most new rows have a key that a counter or the clock has just given, and so come after all the others of their table.
// An update knows that such a row is absent without asking the database.

// A ceiling is a key that none of a table's has passed in this term.
type ceiling struct {
	key    string
	stored bool // it covers what the database had, and not only what the term has written
}

func (o *overlay) ceilingOf(table string) *ceiling {
	c := o.ceilings[table]
	if c == nil {
		if o.ceilings == nil {
			o.ceilings = make(map[string]*ceiling)
		}
		c = new(ceiling)
		o.ceilings[table] = c
	}
	return c
}

func (c *ceiling) raise(key string) { c.key = max(c.key, key) }

// aboveCeiling reports whether a key comes after all that its table has. It is always false in a view.
func (tx *Tx) aboveCeiling(key string) bool {
	if tx.overlay == nil {
		return false
	}
	table := tableOf(key)
	c := tx.overlay.ceilingOf(table)
	if !c.stored && key > c.key {
		for last := range tx.scanBase(table, successor(table), true) {
			c.raise(last)
			break
		}
		c.stored = tx.err == nil
	}
	return c.stored && key > c.key
}
