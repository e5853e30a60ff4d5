package cadence

// Every cadence has one of these words. Each is keyed by its last four letters in a table without collisions, so that a
// text without them costs one multiplication a byte.
var (
	keywords = set(`every each once twice thrice times hourly daily nightly weekly fortnightly monthly quarterly yearly
		annually everyday weekdays workdays weekends mondays tuesdays wednesdays thursdays fridays saturdays sundays`)
	endings = func() (table [1 << 10]uint32) {
		for word := range keywords {
			var window uint32
			for i := range len(word) {
				window = window<<8 | uint32(word[i])
			}
			table[slotOf(window)] = window
		}
		return table
	}()
)

func slotOf(window uint32) uint32 { return window * 0x9e3779b1 >> 22 }

// mayHoldCadence is false for nearly all texts that have no cadence, and true for all that have one.
func mayHoldCadence(text string) bool {
	var window uint32
	for i := range len(text) {
		window = window<<8 | uint32(text[i]|0x20)
		if endings[slotOf(window)] == window && endsKeyword(text, i+1) {
			return true
		}
	}
	return false
}

func endsKeyword(text string, to int) bool {
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && text[i]|0x20-'a' < 26 }
	if isLetter(to) {
		return false
	}
	from := to
	for isLetter(from - 1) {
		from--
	}
	if _, ok := lookup(keywords, text[from:to]); !ok {
		return false
	}
	// The keywords that are common in any prose count only before a word that fits.
	switch r := (reader{cursor: cursorAt(text, from)}); {
	case r.is("every", "each"):
		return r.every()
	case r.take("once", "twice", "thrice", "times"):
		return r.is("a", "an", "per", "every", "each")
	}
	return true
}
