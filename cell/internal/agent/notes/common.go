package notes

import (
	"slices"
	"strings"
	"unicode"
)

// These are the common words of languages other than English. They are indexed, and left out of a question.

func setOf(list string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(fold(list)) {
		set[word] = true
	}
	return set
}

var languages = []map[string]bool{
	setOf(`der die das den dem des ein eine einen einem einer und oder aber nicht kein ich du er sie es wir ihr mein meine
		unser unsere ist sind war waren wird werden hat haben kann gibt was wer wo wann wie warum welche welcher welches
		an am auf aus bei für im in mit nach um von vom zu zum zur bitte`),
	setOf(`le la les l un une des du de d et ou où mais ne pas je tu il elle on nous vous ils mon ma mes notre ce cette
		est sont était a ont que qu qui quoi quel quelle quand comment pourquoi combien à au aux dans en pour par sur avec`),
	setOf(`el la los las un una y o pero no yo tú él ella mi nuestro nuestra su es son está están hay tiene qué quién cuál
		cuándo dónde cómo cuánto a al de del en para por con se lo`), //nolint:misspell // it is Spanish
	setOf(`o a os as um uma e ou mas não eu você ele ela meu minha nosso é são está tem que quem qual quando onde como
		quanto de do da dos das em no na para por com se`),
	setOf(`il lo la l i gli le un una e o ma non io tu lui lei mio mia nostro è sono ha che chi cosa qual quale quando dove
		come perché quanto di del della da in nel per con su si`),
	setOf(`de het een en of maar niet ik je hij zij we wij mijn ons onze is zijn was wordt heeft wat wie waar wanneer hoe
		waarom welke van in op aan met voor naar er`),
	setOf(`и или но не я ты он она мы вы они мой наш это был была есть что кто где когда как почему какой какая сколько
		в на с у к о по из за для от до ли`),
	setOf(`का की के को में पर से ने और या नहीं मैं हम आप तुम वह यह वे मेरा मेरी हमारा हमारी है हैं था थी थे होता होती होगा
		होगी क्या कौन कहाँ कहां कब कैसे कैसा कैसी क्यों कितना कितनी कितने एक भी ही लिए`),
	setOf(`في من إلى الى على عن مع و أو لا أنا نحن هو هي هذا هذه ذلك كان ما ماذا متى أين اين كيف لماذا هل كم أي`),
}

var koreanCommon = setOf(`언제 어디 무엇 뭐 뭐야 뭔가 누구 누 어떻 어떤 왜 얼마 몇 있다 있나 있어 있습 있는 없다 한다 하나 하는 해 합니 입니
	인가 그 저 것 우리 은 는 이 가 을 를 에 의 도 로 와 과 만 에서 에게 으`)

const hanCommon = "的是了在有我你他她它们們不这這那哪里裡什么麼吗嗎呢个個和谁誰几幾何一"

// subjectWords returns the words of a question, without the common ones of its language. Many are also
// English words, such as "die" and "war", so it takes two to tell a language that is written in Latin letters.
func subjectWords(question string) [][]rune {
	var all [][]rune
	for word := range words(question) {
		all = append(all, word)
		if len(all) == 2*questionTerms {
			break
		}
	}
	var spoken map[string]bool
	english := 0
	for _, word := range all {
		if commonWords[string(word)] {
			english++
		}
	}
	best := max(1, english)
	for _, common := range languages {
		evidence, shared := 0, 0 // those that are common in English too count once in all
		for _, word := range all {
			switch {
			case !common[string(word)]:
			case commonWords[string(word)]:
				shared = 1
			case unicode.Is(unicode.Latin, word[0]):
				evidence++
			default:
				evidence += 2
			}
		}
		if evidence+shared > best {
			spoken, best = common, evidence+shared
		}
	}
	return slices.DeleteFunc(all, func(word []rune) bool { return spoken[string(word)] })
}
