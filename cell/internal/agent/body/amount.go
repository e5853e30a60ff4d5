package body

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cellward/cellward/cell/internal/kernel/rpc"
)

var (
	// amountWords has the currency before, the number, its multiplier, and the unit after.
	amountWords = regexp.MustCompile(`(?i)^(?:another )?((?:us)?\$|usd)? ?` +
		`((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+) ?(k|thousand|m|million)?` +
		`(?: more)? ?(\$|usd|(?:us )?dollars?|bucks|tokens?)?(?: more)?(?: (?:for )?today)?$`)
	// Much of the world writes a thousand as 1.000.
	pointOrThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

	multipliers = map[string]float64{"": 1, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
)

// readAmount reads "$1,000.50", "1000 dollars" or "2m tokens". A number alone is dollars. It refuses what could be read
// as two amounts.
func readAmount(words string) (usd float64, tokens uint64, err error) {
	const write = "write it as “$1,000.50”, “1000 dollars” or “100,000 tokens”"
	m := amountWords.FindStringSubmatch(words)
	if m == nil {
		return 0, 0, rpc.Invalid("%s is not clearly an amount of dollars or of tokens; %s", rpc.Quote(words), write)
	}
	currency, number, multiplier := m[1], m[2], strings.ToLower(m[3])
	inTokens := strings.HasPrefix(strings.ToLower(m[4]), "token")
	n, _ := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64) // one that is too large is read as infinite
	n *= multipliers[multiplier]
	switch {
	case pointOrThousands.MatchString(number),
		inTokens && (currency != "" || multiplier == "" && strings.Contains(number, ".")):
		return 0, 0, rpc.Invalid("%s could be read as two amounts; %s", rpc.Quote(words), write)
	case n == 0, inTokens && n < 1:
		return 0, 0, rpc.Invalid("a refill is above zero; %s", write)
	case inTokens:
		return 0, uint64(min(n+0.5, largestTokenRefill+1)), nil
	}
	return n, 0, nil
}
