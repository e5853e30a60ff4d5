package notes

import (
	"slices"
	"strings"
	"unicode"
)

// Korean and Arabic join small words to a noun, and one Han character may be a word. So a note is also indexed under
// the parts of its words, and a question is asked by their stems.

// parts returns the further terms under which a text is indexed.
func parts(text string) (found []string) {
	for word := range words(text) {
		for _, run := range split(word, isHangul) {
			switch first := run[0]; {
			case isHangul(first):
				found = append(append(found, pairs(run)...), koreanStem(run))
			case unicode.Is(unicode.Arabic, first):
				found = append(found, arabicStem(run))
			case len(run) < len(word):
				found = append(found, terms(string(run))...)
			}
		}
		found = append(found, hanCharacters(word)...)
	}
	return found
}

// stems returns the terms by which a question is asked.
func stems(question string) (found []string) {
	for _, word := range subjectWords(question) {
		for _, run := range split(word, isHangul) {
			switch first := run[0]; {
			case isHangul(first):
				if stem := koreanStem(run); !koreanCommon[stem] {
					found = append(found, stem)
				}
			case unicode.Is(unicode.Arabic, first):
				found = append(found, arabicStem(run))
			default:
				found = append(found, terms(string(run))...)
			}
		}
	}
	return found
}

// loosely returns the terms by which a question is asked when no note has any of its stems.
func loosely(question string) (found []string) {
	for _, word := range subjectWords(question) {
		found = slices.Concat(found, terms(string(word)), hanCharacters(word))
		if len(found) > questionTerms {
			break
		}
	}
	return found
}

func isHangul(r rune) bool { return unicode.Is(unicode.Hangul, r) }

var koreanParticles = strings.Fields("에서는 에게 에서 에는 으로 부터 까지 은 는 이 가 을 를 에 의 도 로 와 과 만")

// koreanStem is the first two syllables of a word without its particle. A particle alone has no stem of use.
func koreanStem(word []rune) string {
	for _, particle := range koreanParticles {
		if stem, ok := strings.CutSuffix(string(word), particle); ok && stem != "" {
			word = []rune(stem)
			break
		}
	}
	return string(word[:min(len(word), 2)])
}

var arabicLetters = strings.NewReplacer("أ", "ا", "إ", "ا", "آ", "ا", "ـ", "")

// arabicStem is a word without its vowel marks and its article, nor a conjunction or preposition before that.
func arabicStem(word []rune) string {
	const shortest = 2 // letters of a noun
	isMark := func(r rune) bool { return unicode.Is(unicode.Mn, r) }
	plain := arabicLetters.Replace(string(slices.DeleteFunc(slices.Clone(word), isMark)))
	for _, article := range []string{"وال", "بال", "كال", "فال", "لل", "ال"} {
		if noun, ok := strings.CutPrefix(plain, article); ok && len([]rune(noun)) >= shortest {
			return clip(noun)
		}
	}
	return clip(plain)
}

func hanCharacters(word []rune) (found []string) {
	for _, r := range word {
		if unicode.Is(unicode.Han, r) && !strings.ContainsRune(hanCommon, r) {
			found = append(found, string(r))
		}
	}
	return found
}
