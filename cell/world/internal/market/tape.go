package market

import (
	"cmp"
	"math"
)

// A tape is a security's past: its latest bars, and the spread of all its returns.
type tape struct {
	Bars []bar `json:"bars"` // only appended to, so that a perception can hold them

	// These follow Welford's method, over the bars that have a price.
	Last    float64 `json:"last"`
	Returns float64 `json:"returns"`
	Mean    float64 `json:"mean"`
	Squares float64 `json:"squares"`
}

func (t *tape) add(b bar) {
	const kept = 30
	t.Bars = append(t.Bars[max(0, len(t.Bars)-kept+1):], b)
	if b.Price <= 0 {
		return
	}
	if t.Last > 0 {
		gain := (b.Price - t.Last) / t.Last
		off := gain - t.Mean
		t.Returns++
		t.Mean += off / t.Returns
		t.Squares += float64(off * (gain - t.Mean))
	}
	t.Last = b.Price
}

func (t *tape) describe() map[string]any {
	const trendBars, pressureBars, noSellers = 3, 5, 999.0
	history := make([]any, len(t.Bars))
	for i, b := range t.Bars {
		history[i] = map[string]any{"round": float64(b.Round), "price": b.Price}
	}
	sentiment := "neutral"
	if n := len(t.Bars); n >= trendBars {
		sentiment = [...]string{"bearish", "neutral", "bullish"}[1+cmp.Compare(t.Bars[n-1].Price, t.Bars[n-trendBars].Price)]
	}
	bought, sold, ratio := 0.0, 0.0, noSellers
	for _, b := range t.Bars[max(0, len(t.Bars)-pressureBars):] {
		bought, sold = bought+b.Bought, sold+b.Sold
	}
	if sold > 0 {
		ratio = r2(bought / sold)
	}
	return map[string]any{
		"price_history": history, "sentiment": sentiment, "volatility": r6(math.Sqrt(max(0, t.Squares) / max(1, t.Returns))),
		"buy_sell_pressure": map[string]any{"recent_buy_volume": r2(bought), "recent_sell_volume": r2(sold), "ratio": ratio},
	}
}
