package notes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cellward/cellward/cell/internal/kernel/storetest"
	"github.com/cellward/cellward/raftstore"
)

func keep(t testing.TB, store *raftstore.Store, space string, texts ...string) {
	for batch := range slices.Chunk(texts, 500) {
		storetest.Update(t, store, func(tx *raftstore.Tx) (err error) {
			for _, text := range batch {
				if _, err = Keep(tx, space, text, "ada"); err != nil {
					break
				}
			}
			return err
		})
	}
}

func search(t testing.TB, store *raftstore.Store, question string) (texts []string, whole bool) {
	if err := store.Peek(func(tx *raftstore.Tx) error {
		hits, err := Search(tx, []string{"u:test", Shared}, question)
		for _, n := range hits.Notes {
			texts = append(texts, n.Text)
		}
		whole = hits.Whole
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return texts, whole
}

func TestSearch(t *testing.T) {
	const (
		oslo    = "the weather in Oslo is 4 °C and raining"
		lisbon  = "the weather in Lisbon is 19 °C and sunny"
		invoice = "Invoices are approved by the finance team on Fridays"
		cafe    = "the Café Müller opens at 7"
		tokyo   = "東京の天気は晴れです"
		moscow  = "Погода в Москве холодная"
	)
	store := storetest.Open(t)
	keep(t, store, "u:test", oslo, lisbon, invoice, cafe, tokyo, moscow)
	keep(t, store, Shared, invoice)
	keep(t, store, "did:key:z6Mk", "the weather on Mars is dusty")

	for question, want := range map[string][]string{
		"What's the weather in OSLO?":    {oslo},
		"where does it rain?":            {oslo},
		"what is the weather?":           {lisbon, oslo},
		"who approves an invoice?":       {invoice},
		"when is cafe muller opening":    {cafe},
		"Cafe\u0301\u00a0Mu\u0308ller’s": {cafe},
		"東京の天気は？":                        {tokyo},
		"какая ПОГОДА?":                  {moscow},
		"is Mars dusty?":                 nil,
		"what is the capital of France?": nil,
		"what is it?":                    nil,
	} {
		if got, _ := search(t, store, question); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", question, got, want)
		}
	}
	if got, whole := search(t, store, "the weather in Paris"); len(got) == 0 || whole {
		t.Errorf("a question that is only partly met gave %q, whole: %v", got, whole)
	}

	keep(t, store, "u:test", oslo) // told again, it is the newest, and there once
	if got, _ := search(t, store, "weather"); !slices.Equal(got, []string{oslo, lisbon}) {
		t.Errorf("got %q", got)
	}
	storetest.Update(t, store, func(tx *raftstore.Tx) error {
		if _, err := Keep(tx, "u:test", "it is... what?", "ada"); !errors.Is(err, ErrNoTerms) {
			t.Errorf("a note that cannot be found gave %v", err)
		}
		return nil
	})
}

func filler(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("invoice %d from supplier s%d is due in month m%d", i, i%997, i%12))
	}
	return texts
}

func TestAnOldNoteIsFoundAmongManyThatShareItsCommonWords(t *testing.T) {
	store := storetest.Open(t)
	keep(t, store, "u:test", "the Zanzibar invoice is due at Easter", "Zanzibar is an island")
	keep(t, store, "u:test", filler(3*termReach)...)
	got, whole := search(t, store, "when is the invoice for Zanzibar due?")
	if len(got) != 1 || !strings.Contains(got[0], "Easter") || !whole {
		t.Fatalf("got %q", got)
	}
}

func FuzzTerms(f *testing.F) {
	f.Add("Raining in Zürich, 東京 and " + strings.Repeat("é", 100))
	f.Add("\xff\u0301 ﬁ İ")
	f.Fuzz(func(t *testing.T, text string) {
		found := terms(text)
		for _, term := range found {
			if term == "" || len(term) > termBytes || !utf8.ValidString(term) {
				t.Fatalf("%q gave the term %q", text, term)
			}
		}
		if padded := terms("the " + text + " \r\n"); !slices.Equal(padded, found) {
			t.Fatalf("%q gave %q, and padded %q", text, found, padded)
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n, " notes"), func(b *testing.B) {
			store := storetest.Open(b)
			keep(b, store, "u:test", filler(n)...)
			for i := 0; b.Loop(); i++ {
				search(b, store, fmt.Sprint("when is invoice ", i%n, " due?"))
			}
		})
	}
}

// upgrade lets the store have the parts of words, and indexes those of the notes so far.
func upgrade(t *testing.T, store *raftstore.Store) {
	node := raftstore.Member{Labels: map[string]string{raftstore.FormatLabel: fmt.Sprint(partsFormat)}}
	for more := true; more; {
		storetest.Update(t, store, func(tx *raftstore.Tx) error {
			raftstore.RaiseFormat(tx, []raftstore.Member{node})
			more = migrateSome(tx)
			return nil
		})
	}
}

func TestNotesAreFoundInOtherScriptsAndNotByCommonWords(t *testing.T) {
	const (
		deploy = "배포는 화요일 오후에 진행한다"
		figma  = "Figma에 새 디자인이 있다"
		keys   = "열쇠는 집에 있다"
		cat    = "我的猫叫小白"
		arabic = "الاجتماع يوم الثلاثاء"
		german = "Der Schlüssel ist in der Küche"
		hindi  = "बैठक मंगलवार को है"
		war    = "the war ended in May"
	)
	all := []string{deploy, figma, keys, cat, arabic, german, hindi, war}
	for _, when := range []string{"before", "after"} {
		store := storetest.Open(t)
		if when == "after" {
			upgrade(t, store)
		}
		keep(t, store, "u:test", slices.Concat(filler(2*migrateStep), all)...)
		upgrade(t, store)
		for question, want := range map[string]string{
			"배포 언제?": deploy, "배포가 언제예요?": deploy, "Figma": figma, "디자인 어디 있어?": figma, "집": keys, "예산이 있나요?": "",
			"猫": cat, "猫在哪里？": cat, "狗在哪里？": "",
			"اجتماع": arabic, "متى الاجتماع؟": arabic, "أين المفتاح؟": "",
			"Wo ist der Schlüssel?": german, "Wie ist das Wetter in Berlin?": "", "Was ist Liebe?": "",
			"बैठक कब है?": hindi, "मौसम कैसा है?": "",
			"war": war, "when was the war?": war,
		} {
			if got, _ := search(t, store, question); strings.Join(got, "|") != want {
				t.Errorf("kept %s the upgrade, %q finds %q", when, question, got)
			}
		}
	}
}

func TestForgettingLeavesNoPartOfAWord(t *testing.T) {
	store := storetest.Open(t)
	keep(t, store, "u:test", "Figma에 새 디자인이 있다")
	forgetAll := func(tx *raftstore.Tx) error {
		for n := range notes.Scan(tx, raftstore.Range{}) {
			Forget(tx, n)
		}
		for p := range postings.Scan(tx, raftstore.Range{}) {
			t.Errorf("the index still has %q", p.Term)
		}
		if n := termNotes.Get(tx, termKey("u:test", "figma")); n != 0 {
			t.Errorf("%d notes are said to have the word", n)
		}
		return nil
	}
	storetest.Update(t, store, forgetAll)
	keep(t, store, "u:test", "Figma에 새 디자인이 있다")
	upgrade(t, store)
	keep(t, store, "u:test", "Figma에 새 디자인이 있다", "我的猫")
	storetest.Update(t, store, forgetAll)
}
