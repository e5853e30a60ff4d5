// Package exact does the arithmetic of payments, in which 0.1 + 0.2 is 0.3.
package exact

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"github.com/cellward/cellward/cell/world/internal/value"
)

// A Number is a rational number. The zero Number is 0. Whole numbers of ordinary
// size, which most amounts are, take no allocation.
type Number struct {
	small float64  // the value, if ratio is nil
	ratio *big.Rat // never changed
}

// isSmall reports whether x is a whole number that no rounding can have produced.
func isSmall(x float64) bool { return value.Whole(x) && math.Abs(x) < 1<<53 }

// Of returns the shortest decimal that reads as x, which must be finite.
func Of(x float64) Number {
	if isSmall(x) {
		return Number{small: x + 0}
	}
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return Number{ratio: r}
}

func (n Number) rat() *big.Rat {
	if n.ratio != nil {
		return n.ratio
	}
	return new(big.Rat).SetInt64(int64(n.small))
}

func (n Number) combine(m Number, rounded float64, op func(z, x, y *big.Rat) *big.Rat) Number {
	if n.ratio == nil && m.ratio == nil && isSmall(rounded) {
		return Number{small: rounded + 0}
	}
	return Number{ratio: op(new(big.Rat), n.rat(), m.rat())}
}

// Add returns n + m.
func (n Number) Add(m Number) Number { return n.combine(m, n.small+m.small, (*big.Rat).Add) }

// Sub returns n - m.
func (n Number) Sub(m Number) Number { return n.combine(m, n.small-m.small, (*big.Rat).Sub) }

// Mul returns n × m.
func (n Number) Mul(m Number) Number { return n.combine(m, n.small*m.small, (*big.Rat).Mul) }

// Quo returns n / m. m must not be 0.
func (n Number) Quo(m Number) Number { return Number{ratio: new(big.Rat).Quo(n.rat(), m.rat())} }

// Mod returns the remainder of n / m, with the sign of m, which must not be 0.
func (n Number) Mod(m Number) Number {
	q := n.Quo(m).ratio
	floor := new(big.Int).Div(q.Num(), q.Denom()) // the denominator is positive, so this rounds down
	return n.Sub(m.Mul(Number{ratio: new(big.Rat).SetInt(floor)}))
}

// Pow returns n to a power that is 0 or above.
func (n Number) Pow(power int) Number {
	r, p := n.rat(), big.NewInt(int64(power))
	return Number{ratio: new(big.Rat).SetFrac(new(big.Int).Exp(r.Num(), p, nil), new(big.Int).Exp(r.Denom(), p, nil))}
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return Number{}.Sub(n)
	}
	return n
}

// Cmp returns -1, 0 or 1 as n is below, at or above m.
func (n Number) Cmp(m Number) int {
	if n.ratio == nil && m.ratio == nil {
		return cmp.Compare(n.small, m.small)
	}
	return n.rat().Cmp(m.rat())
}

// Sign is Cmp with 0.
func (n Number) Sign() int {
	if n.ratio != nil {
		return n.ratio.Sign()
	}
	return cmp.Compare(n.small, 0)
}

// Whole reports whether n has no fraction.
func (n Number) Whole() bool { return n.ratio == nil || n.ratio.IsInt() }

// Bits returns the size of n's terms, or 0 if it is a whole number of ordinary size.
func (n Number) Bits() int {
	if n.ratio == nil {
		return 0
	}
	return n.ratio.Num().BitLen() + n.ratio.Denom().BitLen()
}

// Float returns the nearest float64, which may be infinite.
func (n Number) Float() float64 {
	if n.ratio == nil {
		return n.small
	}
	x, _ := n.ratio.Float64()
	return x + 0
}
