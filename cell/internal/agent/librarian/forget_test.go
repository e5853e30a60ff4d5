package librarian

import (
	"strings"
	"testing"
)

func TestReadForget(t *testing.T) {
	for words, want := range map[string]string{
		"forget that the door is blue":          "the door is blue",
		"Please,\u00a0FORGET: “the door”":       "the door",
		"kindly forget “the door”.":             "the door",
		"could you forget the note about doors": "doors",
		"forget the door, please":               "the door",
		"forget thatched roofs":                 "thatched roofs",
		"forgetful people lose keys":            "",
		"do not forget the door":                "",
		"forget":                                "",
	} {
		if got, ok := readForget(words); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", words, got, ok, want)
		}
	}
}

func FuzzReadForget(f *testing.F) {
	f.Add("please forget that ‘it’.")
	f.Add("remember that I forget\n\xff")
	f.Fuzz(func(t *testing.T, words string) {
		what, forgets := readForget(words)
		_, tells := readNoteRequest(words)
		if forgets && (tells || !strings.Contains(words, what)) || !forgets && what != "" {
			t.Fatalf("%q gave %q, %t", words, what, forgets)
		}
	})
}
