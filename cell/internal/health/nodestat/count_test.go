package nodestat

import (
	"fmt"
	"testing"
	"time"
)

func TestCountsAreBoundedAndForgottenAfterFiveMinutes(t *testing.T) {
	var r ring
	start := time.Unix(6000, 0)
	for i := range 100 {
		r.at(start).refuse(fmt.Sprint("host ", i%50))
		r.at(start.Add(time.Minute)).time(time.Duration(i+1) * time.Millisecond)
	}
	r.at(start).refuse("host 3")
	sum := r.sum(start.Add(4 * time.Minute))
	host, refused := sum.Loudest()
	if sum.Refused != 101 || len(sum.From) != addresses || host != "host 3" || refused != 3 {
		t.Errorf("%d were refused, from %v", sum.Refused, sum.From)
	}
	if within, calls := sum.Latency(); calls != 100 || within < 95*time.Millisecond || within > 113*time.Millisecond {
		t.Errorf("95%% of %d calls took at most %s", calls, within)
	}
	sum = r.sum(start.Add(5 * time.Minute))
	if sum.Refused != 0 {
		t.Errorf("%d knocks outlived their minutes", sum.Refused)
	}
}
