package cadence

import (
	"strings"
	"unicode"
)

// This file tells an order from a statement, which is what makes "on Friday, pay Acme" a timer and "on Friday, Acme
// paid" a remark. Where it cannot tell, the words are not a schedule.

const (
	plainVerbs = `say tell send give ask remind fetch get write read look summarise summarize do make greet echo print
		remember notify let find go take keep compare collect wake cancel renew reconcile prepare create add remove delete
		generate verify confirm approve submit publish restart rotate retry try buy sell reimburse inform put bring translate
		calculate ensure forward remit settle`
	nounVerbs = `check report review list count post update email call mark note scan test sync watch clean log poll record
		back show run pay ping book order refund transfer file close open chase move archive export import stop start fix set
		turn sign lock alert text message invoice bill charge wire draft ship deploy release flag total pull push tick`
)

var (
	commands = set(plainVerbs)
	subjects = set("i we he she they it there you someone somebody nobody everyone everybody")
	// Only a verb comes before one of sureObjects.
	sureObjects  = set("the a an my our your me us it them him her whether")
	articles     = set("the a an my our your his her their its this that these those some no")
	prepositions = set("of to with without about since by over within like as than via per")
	conditions   = set("if when whenever unless")
	// asides go on from the words before them, and ask for nothing.
	asides        = set("not or but as like because since though although whichever instead rather")
	questionWords = set("what whats who whom whose which where why how")
	// retorts answer or remark on the words before them, as in "monthly, yes" and "every month, same problem".
	retorts = set("yes yeah yep no nope correct right sorry same thanks thank")
	// greetings may come before anything, and add nothing to it.
	greetings = set("hi hey hello thanks and so oh actually")
	owners    = set("my our your his her their")
	// subordinators begin a clause about a thing, whose verbs and times are not the sentence's own.
	subordinators = set("that which who whom whose what whether if when where why how about due dated")

	auxiliaries = set(`is are was were am has had does did will would should shall must might can could cannot
		isn aren wasn weren hasn haven doesn didn won wouldn shouldn couldn`)
	finiteVerbs = set(`went came sent paid got said told made took gave ran found left wrote bought sold fell rose broke
		saw met began lost kept became goes comes needs seems costs fails expires arrives closes opens starts ends begins
		happens rises falls crashes works suits means grew shrank forgot brought drove flew spoke threw withdrew owes
		applies accrues brings delivers renews varies`)
	// pluralVerbs are finite after a plural, as in "orders come in".
	pluralVerbs = set("come arrive complain rise fall fail expire grow seem tend vary apply")

	currencies = set("usd eur gbp chf nok sek dkk pln czk jpy cny inr cad aud nzd brl mxn zar kr dollars euros pounds")
)

// A firmness is how much it takes for a word to be read as a verb.
type firmness uint8

const (
	strictly firmness = iota // "daily check the logs", and not "daily check for Acme"
	warily                   // "every Friday pay Dana", and not "every Friday report please"
	loosely                  // "every 5 minutes check mail", and "at noon water the plants"
)

// IsStatement reports whether words tell of something, as "the team is paged" does, and ask for nothing.
func IsStatement(words string) bool {
	c := cursorAt(words, 0)
	return !c.isOrder(loosely) && c.isStatement()
}

// BeginsWithOrder reports whether words begin with a verb that plainly asks for something.
func BeginsWithOrder(words string) bool { return cursorAt(words, 0).isOrder(warily) }

// isOrder reports whether the clause at the cursor begins with a verb that asks for something.
func (c cursor) isOrder(how firmness) bool {
	if c.skipCourtesy() || c.isWish() {
		return true
	}
	if c.take("always", "never") || c.phrase("don", "'", "t") || c.phrase("do", "not") {
		return c.in(commands) || c.in(verbs)
	}
	next := c.peek()
	afterNext := next.peek()
	switch {
	case c.kind != letters || !next.endedWord() || next.in(auxiliaries):
		return false
	case c.in(commands):
		return true
	case !c.in(verbs):
		return how == loosely && next.in(sureObjects) && c.mayBeVerb()
	case next.in(sureObjects):
		return true
	case how == strictly, next.isFinite() && !next.endsIn("ed"), afterNext.in(auxiliaries):
		return false
		// "order 5521 shipped"
	case next.kind == digits && !c.is("pay") && afterNext.endsIn("ed") && afterNext.isLastOfClause():
		return false
	}
	return how == loosely && !next.isFinite() ||
		how == warily && (next.capital() || next.hasMoney(3)) && !next.isStatement()
}

func (c *cursor) isLastOfClause() bool {
	next := c.peek()
	return next.kind == end || next.isBreak()
}

func (c *cursor) mayBeVerb() bool {
	return !c.in(subjects) && !c.in(articles) && !c.in(prepositions) && !c.in(narrowers) && !c.in(asides) &&
		!c.in(subordinators) && !c.in(auxiliaries) && !c.in(finiteVerbs) && !c.endsIn("ed") && !c.endsIn("ing") &&
		(!c.endsIn("s") || c.endsIn("ss"))
}

// isWish reports whether the clause is "I want a summary" or "you should check", and not "I want to go".
func (c cursor) isWish() bool {
	if c.take("you") {
		return c.is("should", "must") || c.phrase("need", "to") || c.phrase("are", "to")
	}
	if !c.take("i", "we") {
		return false
	}
	_ = c.take("would") || c.phrase("'", "d")
	return c.take("want", "need", "like", "expect") && !c.is("to")
}

// isObligation reports whether the clause at the cursor says that something is to be done.
func (c cursor) isObligation() bool {
	for range maxClause / 2 {
		if c.kind == end || c.isBreak() || c.in(subordinators) {
			break
		}
		if c.is("should", "must", "need", "needs") || c.take("has", "have", "is", "are") && c.is("to") {
			return true
		}
		c.next()
	}
	return false
}

// isStatement reports whether the clause at the cursor has a subject and a verb of its own.
func (c cursor) isStatement() bool {
	if c.in(subjects) || c.in(auxiliaries) || c.tellsOfSomeone() {
		return true
	}
	for range maxClause / 2 {
		before := c
		c.next()
		switch {
		case c.kind == end, c.isBreak(), c.in(subordinators), before.in(subordinators):
			return false
		case c.in(auxiliaries):
			return true
		case before.in(articles), before.in(prepositions), before.is("and"): // "the failed jobs"
		case c.isFinite(), before.endsIn("s") && (c.in(commands) || c.in(pluralVerbs)):
			return true
		}
	}
	return false
}

// tellsOfSomeone reports whether the clause is such as "Anna drinks coffee" or "our rent increases by 2%", whatever
// its verb. "Acme invoices for March" and "my open tickets, please" name things that are wanted.
func (c cursor) tellsOfSomeone() bool {
	if c.in(owners) {
		c.next()
	} else if !c.capital() || c.shouted() || c.in(articles) {
		return false
	}
	verb := c.peek()
	next := verb.peek()
	if c.kind != letters || !verb.endsIn("s") || verb.endsIn("ss") || verb.capital() || next.kind != letters {
		return false
	}
	return next.is("by") || !next.in(narrowers) && !next.in(prepositions) && !next.in(subordinators) && !next.is("please")
}

// isRetort reports whether the words at the cursor only answer or remark, as "no matter what, pay it" does not.
func (c cursor) isRetort() bool {
	return c.in(retorts) && (!c.skipClause(true) || !c.isOrder(loosely))
}

// isListWithFigures reports whether the words at the cursor are such as "INV-6, hosting" or "40 hours, Bob": a row of a
// table, and no request.
func (c cursor) isListWithFigures() bool {
	list := false
	figures := false
	for range maxClause {
		list = list || c.is(",", ";")
		figures = figures || c.kind == digits
		c.next()
	}
	return list && figures
}

// isFinite reports whether the token is a verb that has a subject, as far as it and the next can show.
func (c *cursor) isFinite() bool {
	if c.in(auxiliaries) || c.in(finiteVerbs) {
		return true
	}
	next := c.peek()
	if c.endsIn("ed") && !c.endsIn("eed") {
		return next.kind != letters || next.in(objects) || next.in(narrowers) || next.in(prepositions) || next.is("last")
	}
	if !c.endsIn("s") || c.endsIn("ss") {
		return false
	}
	_, verb := lookup(verbs, c.text[c.from:c.to-1])
	return next.in(sureObjects) || verb && next.is("at", "on")
}

// endsIn reports whether the token is a word of four letters or more with that ending.
func (c *cursor) endsIn(suffix string) bool {
	word := c.token()
	return c.kind == letters && len(word) > 3 && strings.EqualFold(word[len(word)-len(suffix):], suffix)
}

// hasMoney reports whether a currency is named within so many tokens.
func (c cursor) hasMoney(tokens int) bool {
	for range tokens {
		if r, _ := c.runeAt(c.from); unicode.Is(unicode.Sc, r) || c.in(currencies) {
			return true
		}
		c.next()
	}
	return false
}

// skipGreeting passes the "hi," of "hi, tomorrow at 9am, pay it".
func (c *cursor) skipGreeting() {
	for range maxClause {
		if !c.in(greetings) {
			return
		}
		c.next()
		c.take(",", "!", ".")
	}
}

// skipCourtesy passes the words that a request may begin with and that add nothing, and reports whether they put it as
// a question.
func (c *cursor) skipCourtesy() (polite bool) {
	for range maxClause {
		ahead := *c
		switch {
		case ahead.take("please", "pls", "kindly", "also", "then", "just", "ok", "okay"):
		case ahead.phrase("from", "now", "on"), ahead.phrase("going", "forward"):
		case ahead.take("can", "could", "would", "will") && ahead.take("you"):
			polite = true
		default:
			return polite
		}
		ahead.take(",")
		*c = ahead
	}
	return polite
}

func (c cursor) onlyCourtesy() bool {
	for c.take("please", "thanks", "then", ".", "!", ",") || c.phrase("thank", "you") {
		continue
	}
	return c.kind == end
}

// isBreak reports whether the token, or a new line before it, ends a clause.
func (c *cursor) isBreak() bool {
	return c.is(",", ":", ";", "、", "—") || c.is("-", ".") && c.endedWord() && !c.peekGlued() || c.onNewLine()
}

func (c *cursor) onNewLine() bool { return strings.Contains(c.text[c.done:c.from], "\n") }

func (c *cursor) takeBreak() bool {
	ok := c.isBreak()
	if ok && c.kind == mark && !c.onNewLine() {
		c.next()
	}
	return ok
}

// skipClause passes words up to a break or an order, and reports whether it came to one. Only a condition may have a
// subject and a verb of its own.
func (c *cursor) skipClause(condition bool) bool {
	for range 2 * maxClause {
		before := *c
		if c.kind == end || !condition && (c.in(subjects) || c.isFinite()) {
			return false
		}
		c.next()
		if c.takeBreak() || !before.in(subjects) && !before.is("to") && c.isOrder(strictly) {
			return true
		}
	}
	return false
}
