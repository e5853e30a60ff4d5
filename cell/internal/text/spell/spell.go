// Package spell finds the name that a mistyped word was meant to be.
package spell

// longWord is the length from which a name is still recognised after two slips.
const longWord = 8

// Nearest returns the name that word most likely misspells, or "" if it is near none or is itself one of them.
// Near means one slip, or two in a long name. Of names that are equally near, the first wins.
func Nearest(word string, names []string) string {
	best, least := "", 3
	for _, name := range names {
		if name == word {
			return ""
		}
		allowed := 1
		if len(name) >= longWord {
			allowed = 2
		}
		if len(word) > len(name)+2*allowed || len(word) < len(name)-allowed {
			continue
		}
		if slips := Distance(word, name); slips <= allowed && slips < least {
			best, least = name, slips
		}
	}
	return best
}

// Hint returns `; did you mean "NAME"?` for the end of a message, or "" if word is near none of names.
func Hint(word string, names []string) string {
	if name := Nearest(word, names); name != "" {
		return `; did you mean "` + name + `"?`
	}
	return ""
}

// Distance counts the slips between two words: a character added, dropped, changed, or swapped with its neighbour.
func Distance(first, second string) int {
	a, b := []rune(first), []rune(second)
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			changed := old[j]
			if a[i] != b[j] {
				changed++
			}
			row[j+1] = min(changed, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
