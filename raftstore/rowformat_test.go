package raftstore

import "testing"

func reading(format string) func(*Config) {
	return func(cfg *Config) { cfg.Labels = map[string]string{FormatLabel: format} }
}

// raise does what a leader does when members change, and returns the format that then holds.
func (c *cluster) raise() (format int) {
	check(c.t, c.atLeader(func(s *Store) error {
		members := must(s.Members())
		return s.Update(c.t.Context(), func(tx *Tx) error {
			RaiseFormat(tx, members)
			format = tx.Format()
			return nil
		})
	}))
	return format
}

func TestTheFormatRisesOnlyWhenEveryNodeReadsIt(t *testing.T) {
	c := newCluster(t, 3, nil)
	c.tune = reading("2")
	for _, n := range c.nodes {
		if format := c.raise(); format != 1 {
			t.Fatalf("the format is %d before %s is upgraded", format, n.name)
		}
		n.stop()
		n.start()
		c.awaitReady()
	}
	eventually(t, "the format is 2", func() bool { return c.raise() == 2 })

	c.tune = nil
	awaitFailure(t, c.add().start(), "has data format 2, and node n4 reads up to 1")
	c.awaitVoters("n1", "n2", "n3")
}
