package librarian

import (
	"strings"
	"testing"
)

func TestReadNoteRequest(t *testing.T) {
	for words, want := range map[string]string{
		"remember that the door is blue":          "keep: the door is blue",
		"Remember\u00a0THAT  the door is blue.":   "keep: the door is blue.",
		"please remember: the door\nis blue":      "keep: the door\nis blue",
		"remember, the door is blue":              "keep: the door is blue",
		"remember this: the door is blue":         "keep: the door is blue",
		"remember the door is blue":               "keep: the door is blue",
		"remember thatch burns":                   "keep: thatch burns",
		"could you please remember that it's 4?":  "keep: it's 4?",
		"remember":                                "keep: ",
		"share that we open at nine":              "share: we open at nine",
		"Share: we open at nine":                  "share: we open at nine",
		"share prices fell":                       "question",
		"shareholders meet when":                  "question",
		"remember when we met?":                   "question",
		"remembering is hard":                     "question",
		"do you remember that the door was blue?": "question",
	} {
		got := "question"
		if told, ok := readNoteRequest(words); ok && told.share {
			got = "share: " + told.note
		} else if ok {
			got = "keep: " + told.note
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", words, got, want)
		}
	}
}

func FuzzReadTelling(f *testing.F) {
	f.Add("please share that x")
	f.Fuzz(func(t *testing.T, words string) {
		if told, _ := readNoteRequest(words); !strings.HasSuffix(words, told.note) {
			t.Fatalf("%q gave the note %q", words, told.note)
		}
		if told, ok := readNoteRequest("remember that x" + words); !ok || told.share || told.note != "x"+words {
			t.Fatalf("%q gave %+v", words, told)
		}
	})
}
