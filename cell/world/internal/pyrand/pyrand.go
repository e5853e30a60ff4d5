// Package pyrand draws the same numbers as CPython's random.Random: the
// MT19937 generator with CPython's seeding and its ways of spending words.
package pyrand

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"sync"
)

const (
	stateWords = 624
	twistShift = 397
)

// Rand is one stream of random numbers. It is not safe for concurrent use.
type Rand struct {
	words *[stateWords]uint32
	next  uint32        // index of the next word
	seed  func() uint64 // if set, the seed to take at the next draw
}

// New returns the stream of random.Random(seed).
func New(seed uint64) *Rand {
	r := new(Rand)
	r.reseed(seed)
	return r
}

// NewSigned is New for a seed that may be negative. CPython drops the sign.
func NewSigned(seed int64) *Rand {
	if seed < 0 {
		return New(-uint64(seed))
	}
	return New(uint64(seed))
}

// NewFloat returns the stream of random.Random(x) for a finite x >= 0, which
// CPython seeds with the float's hash: its value modulo 2^61-1.
func NewFloat(x float64) *Rand {
	const modulus = 1<<61 - 1
	frac, exp := math.Frexp(x)
	mantissa := uint64(math.Ldexp(frac, 53))
	shift := ((exp-53)%61 + 61) % 61
	hi, lo := bits.Mul64(mantissa, 1<<shift)
	return New(bits.Rem64(hi, lo, modulus))
}

// SeedOf turns a label into a seed: the first eight bytes of its SHA-256.
func SeedOf(label string) uint64 {
	sum := sha256.Sum256([]byte(label))
	return binary.BigEndian.Uint64(sum[:])
}

// Restart makes r a fresh stream. Seeding costs microseconds, so seed is called
// only if the stream is drawn from.
func (r *Rand) Restart(seed func() uint64) { r.seed = seed }

// baseState is the state that every seed is mixed into.
var baseState = sync.OnceValue(func() *[stateWords]uint32 {
	w := &[stateWords]uint32{19650218}
	for i := 1; i < stateWords; i++ {
		w[i] = 1812433253*(w[i-1]^w[i-1]>>30) + uint32(i)
	}
	return w
})

func (r *Rand) reseed(seed uint64) {
	key, keyMask := [2]uint32{uint32(seed), uint32(seed>>32) + 1}, 1
	if seed>>32 == 0 {
		keyMask = 0
	}
	base, w := baseState(), r.words
	if w == nil {
		w = new([stateWords]uint32)
	}
	// Two passes, each of which wraps around to word 1.
	prev := base[0]
	for i := 1; i < stateWords; i++ {
		prev = (base[i] ^ (prev^prev>>30)*1664525) + key[(i-1)&keyMask&1]
		w[i] = prev
	}
	prev = (w[1] ^ (prev^prev>>30)*1664525) + key[(stateWords-1)&keyMask]
	second := prev
	for i := 2; i < stateWords; i++ {
		prev = (w[i] ^ (prev^prev>>30)*1566083941) - uint32(i)
		w[i] = prev
	}
	w[0], w[1] = 1<<31, (second^(prev^prev>>30)*1566083941)-1
	*r = Rand{words: w}
}

// word returns the next 32 bits. It renews one word of the state at a time, which
// gives the same stream as renewing them all at once.
func (r *Rand) word() uint32 {
	if r.seed != nil {
		r.reseed(r.seed())
	}
	w, i := r.words, r.next
	r.next = (i + 1) % stateWords
	y := w[i]&(1<<31) | w[r.next]&(1<<31-1)
	y = w[(i+twistShift)%stateWords] ^ y>>1 ^ (y&1)*0x9908b0df
	w[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Float returns a number in [0, 1), as random() does.
func (r *Rand) Float() float64 {
	hi, lo := uint64(r.word()>>5), uint64(r.word()>>6)
	return float64(hi<<26|lo) / (1 << 53)
}

// Below returns an integer in [0, n). It draws even when n is 1, and returns 0
// without drawing when n is less.
func (r *Rand) Below(n int64) int64 {
	if n < 1 {
		return 0
	}
	width := bits.Len64(uint64(n))
	for {
		x := uint64(r.word())
		if width <= 32 {
			x >>= 32 - width
		} else {
			x |= uint64(r.word()>>(64-width)) << 32
		}
		if x < uint64(n) {
			return int64(x)
		}
	}
}

// Index picks a position in a list of n items, as choice() does.
func (r *Rand) Index(n int) int { return int(r.Below(int64(n))) }

// Uniform returns a number between a and b.
func (r *Rand) Uniform(a, b float64) float64 { return a + float64((b-a)*r.Float()) }

// Normal returns a standard normal deviate, as normalvariate(0, 1) does.
func (r *Rand) Normal() float64 {
	for {
		u, v := r.Float(), 1-r.Float()
		z := 1.7155277699214135 * (u - 0.5) / v
		if z*z/4 <= -math.Log(v) {
			return z
		}
	}
}

// Shuffle permutes items in place.
func Shuffle[T any](r *Rand, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.Index(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Sample picks k of items, or all of them if there are fewer, in the order drawn.
func Sample[T any](r *Rand, items []T, k int) []T {
	n, small := len(items), 21
	k = min(k, n)
	if k > 5 {
		table := 4
		for table < 3*k {
			table *= 4
		}
		small += table
	}
	var picks []T
	if n <= small {
		pool := append([]T(nil), items...)
		for i := range k {
			j := r.Index(n - i)
			picks = append(picks, pool[j])
			pool[j] = pool[n-i-1]
		}
		return picks
	}
	for seen := map[int]bool{}; len(picks) < k; {
		if j := r.Index(n); !seen[j] {
			seen[j] = true
			picks = append(picks, items[j])
		}
	}
	return picks
}

// MarshalText encodes the stream's position.
func (r *Rand) MarshalText() ([]byte, error) {
	raw := binary.BigEndian.AppendUint32(nil, r.next)
	for _, w := range r.words {
		raw = binary.BigEndian.AppendUint32(raw, w)
	}
	return base64.StdEncoding.AppendEncode(nil, raw), nil
}

// UnmarshalText restores a position that MarshalText encoded.
func (r *Rand) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != 4*(stateWords+1) || binary.BigEndian.Uint32(raw) >= stateWords {
		return errors.New("not the state of a random generator")
	}
	*r = Rand{words: new([stateWords]uint32), next: binary.BigEndian.Uint32(raw)}
	for i := range r.words {
		r.words[i] = binary.BigEndian.Uint32(raw[4*(i+1):])
	}
	return nil
}
