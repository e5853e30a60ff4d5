package raftstore

import "strconv"

// FormatLabel is the label by which a node says the newest format of rows that it can read.
// A node without it reads format 1.
const FormatLabel = "format"

// raises counts the formats past the first that every node has reached.
var raises = NewCounter("~format#")

// Format returns the newest format in which rows may be written. It never falls, and a
// node that cannot read it is not admitted.
func (tx *Tx) Format() int { return 1 + int(raises.Get(tx, "")) }

// RaiseFormat allows the newest format that all these members can read.
func RaiseFormat(tx *Tx, members []Member) {
	common := 0
	for i, m := range members {
		if reads := formatOf(m.Labels); i == 0 || reads < common {
			common = reads
		}
	}
	if common > tx.Format() {
		raises.Add(tx, "", int64(common-tx.Format()))
	}
}

func formatOf(labels map[string]string) int {
	format, _ := strconv.Atoi(labels[FormatLabel])
	return max(format, 1)
}

// refuseOlder keeps out a node that would misread the cell's rows if it came to lead.
func (s *Store) refuseOlder(node nodeInfo, labels map[string]string) error {
	return s.Peek(func(tx *Tx) error {
		if reads := formatOf(labels); reads < tx.Format() {
			return refusef("cell %s has data format %d, and node %s reads up to %d; run a newer cellward on it",
				node.Cell, tx.Format(), node.Name, reads)
		}
		return nil
	})
}

// FormatChanges is the topic of the format.
func FormatChanges() Topic { return Topic(raises.prefix) }
