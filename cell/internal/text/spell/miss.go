package spell

// A Miss is a name in the cell's settings that matches nothing.
type Miss struct {
	// Words say whose setting it is, what is missing, and what may have been meant.
	Words string
	// Sure is set if it is a mistake, and not the name of something that is yet to come.
	Sure bool
}

// FirstSure returns the words of the first miss that is sure, or "".
func FirstSure(misses []Miss) string {
	for _, m := range misses {
		if m.Sure {
			return m.Words
		}
	}
	return ""
}
