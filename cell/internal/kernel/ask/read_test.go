package ask

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func isBody(name string) bool { return name == "echo" || name == "librarian" }

func TestRead(t *testing.T) {
	for text, want := range map[string][3]string{
		"echo, hi":                            {"echo", "", "hi"},
		"Echo:hi":                             {"echo", "", "hi"},
		"echo , hi":                           {"echo", "", "hi"},
		"@echo hi":                            {"echo", "", "hi"},
		"@nobody, hi":                         {"nobody", "", "hi"},
		"Librarian@Two: what?":                {"librarian", "two", "what?"},
		"@librarian@two what?":                {"librarian", "two", "what?"},
		"clerk_2@the-bank pay\r\n":            {"clerk_2", "the-bank", "pay"},
		"librarian@two. What is it?":          {"librarian", "two", "What is it?"},
		"\ufeff \u200becho,\u00a0“hi”\u00a0":  {"echo", "", "“hi”"},
		"ｅｃｈｏ＠ｔｗｏ，你好":                         {"echo", "two", "你好"},
		"echo,\n  two\n  lines\n":             {"echo", "", "two\n  lines"},
		"echo, echo@two, hi":                  {"echo", "", "echo@two, hi"},
		"echo@two":                            {"echo", "two", ""},
		"hello, world":                        {"", "", "hello, world"},
		"echo chambers are bad":               {"", "", "echo chambers are bad"},
		"echoes, everywhere":                  {"", "", "echoes, everywhere"},
		"ada@example.com is whose address?":   {"", "", "ada@example.com is whose address?"},
		"@ 5 o'clock":                         {"", "", "@ 5 o'clock"},
		"echo@, hi":                           {"", "", "echo@, hi"},
		"what did librarian@two say, really?": {"", "", "what did librarian@two say, really?"},
	} {
		r := Read(text, isBody)
		if got := [3]string{r.Body, r.Cell, Words(text, r.WordsAt)}; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Librarian@Two: hi")
	f.Add("echo, Thought : objective: hi")
	f.Add("＠echo\u00a0\xff")
	f.Fuzz(func(t *testing.T, text string) {
		r := Read(text, isBody)
		words := Words(text, r.WordsAt)
		if r.Body == "" && r.Kind == "" && r != (Reading{}) || utf8.ValidString(text) && !utf8.ValidString(words) {
			t.Fatalf("%q gave %+v", text, r)
		}
		// A prefix and an address in front of any text take nothing from it.
		addressed := "objective: echo@two, " + text
		if r := Read(addressed,
			isBody); r.Cell != "two" || r.Kind != Objective || Words(addressed, r.WordsAt) != Words(text, 0) {
			t.Fatalf("%q gave %+v", addressed, r)
		}
	})
}

func TestFitCutsALongReplyAndSaysSo(t *testing.T) {
	whole := strings.Repeat("é", TextBytes/2)
	cut := Fit(whole + "!")
	if Fit(whole) != whole || len(cut) > TextBytes || !utf8.ValidString(cut) || !strings.Contains(cut, "cut here") {
		t.Fatalf("cut to %d bytes, ending %q", len(cut), cut[len(cut)-60:])
	}
}
