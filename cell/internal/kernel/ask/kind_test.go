package ask

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTidy(t *testing.T) {
	for typed, want := range map[string]string{
		"Please, could you  open\u00a0floor ‘ops’?": "open floor 'ops'",
		"stop, please!":     "stop",
		"stop.":             "stop",
		"serve ../..":       "serve ../..",
		"renew the lease":   "renew the lease",
		"pleased to please": "pleased to",
		"can openers":       "can openers",
		"ｈｅｌｐ。":             "help",
	} {
		if got := Tidy(typed); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func FuzzTidy(f *testing.F) {
	f.Add("Could you  stop\u00a0“it”, please.")
	f.Add("a ! ?\n. please")
	f.Add("please")
	f.Fuzz(func(t *testing.T, text string) {
		tidy := Tidy(text)
		if utf8.ValidString(text) && !utf8.ValidString(tidy) || strings.ContainsAny(tidy, "“”‘’\u00a0\n") ||
			strings.Join(strings.Fields(tidy), " ") != tidy {
			t.Fatalf("%q gave %q", text, tidy)
		}
		if courteous := Tidy("Please,\u00a0" + text + " \r\n"); courteous != tidy {
			t.Fatalf("%q gave %q, and with a courtesy %q", text, tidy, courteous)
		}
	})
}

func someKinds() []string { return []string{"observation", "watch-red"} }

func FuzzKindOf(f *testing.F) {
	for _, words := range []string{
		"every 5 seconds, hi", "keep it green", "Fix it.", "1. one 2. two", "hi whenever an observation lands", "\xffé",
	} {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		alone, addressed := KindOf(words, false, someKinds), KindOf(words, true, someKinds)
		if addressed == Objective || alone != addressed && (alone != Objective || addressed != Thought) {
			t.Fatalf("%q is %s alone, and %s to a body", words, alone, addressed)
		}
		if kind := KindOf("what about "+words+"?", false, someKinds); kind != Thought {
			t.Fatalf("%q in a question is %s", words, kind)
		}
		if kind := KindOf("pay INV-7, "+words, true, someKinds); kind != Thought {
			t.Fatalf("%q after an order is %s", words, kind)
		}
	})
}

func BenchmarkReadingAnAsk(b *testing.B) {
	text := "echo, " + strings.Repeat("tell me what is in the second drawer of the desk, and ", 10)[:500]
	b.ReportAllocs()
	for b.Loop() {
		words := Words(text, Read(text, isBody).WordsAt)
		new(Manager).match("echo", "", words)
		KindOf(words, true, someKinds)
	}
}

func BenchmarkReadingOneLongWord(b *testing.B) {
	words := strings.Repeat("ABCDEFGHIJ", 50)
	b.ReportAllocs()
	for b.Loop() {
		new(Manager).match("echo", "", words)
		KindOf(words, true, someKinds)
	}
}
