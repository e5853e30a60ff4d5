package studio

import "math"

// tQuantiles has the 97.5th percentile of Student's t, by degrees of freedom from 1, for as
// many seeds as a world may have.
var tQuantiles = []float64{
	12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228,
	2.201, 2.179, 2.160, 2.145, 2.131, 2.120, 2.110, 2.101, 2.093,
}

// An interval is a mean, and how far from it the true one may be with 95% confidence.
type interval struct{ mean, margin float64 }

// pairedInterval takes the differences between two arms, seed by seed. Of one alone the margin is infinite.
func pairedInterval(differences []float64) interval {
	n := float64(len(differences))
	var mean, squares float64
	for _, d := range differences {
		mean += d / n
	}
	if n < 2 {
		return interval{mean, math.Inf(1)}
	}
	for _, d := range differences {
		squares += (d - mean) * (d - mean)
	}
	t := tQuantiles[min(len(differences)-1, len(tQuantiles))-1]
	return interval{mean, t * math.Sqrt(squares/(n-1)/n)}
}

// tied reports whether the interval takes in 0.
func (i interval) tied() bool { return math.Abs(i.mean) <= i.margin }

func (i interval) String() string {
	if math.IsInf(i.margin, 1) {
		return "One seed gives no confidence interval."
	}
	return "The difference is " + number(i.mean) + ", with a paired 95% confidence interval of " +
		number(i.mean-i.margin) + " to " + number(i.mean+i.margin) + "."
}
