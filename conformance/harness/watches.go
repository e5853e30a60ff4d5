package harness

import (
	"slices"

	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

// AwaitRemedy returns the one remedy of a watch, once it has a status.
func (c *Cell) AwaitRemedy(watch, status string) (r *cellwardv1.Remedy) {
	c.T.Helper()
	Eventually(c.T, "the remedy of "+watch+" is "+status, func() bool {
		all := c.WatchNow(watch).Remedies
		if len(all) != 1 {
			return false
		}
		r = all[0]
		if r.Status != status && r.Words != "" {
			c.T.Fatalf("the remedy is %s, and not %s: %s", r.Status, status, r.Words)
		}
		return r.Status == status
	})
	return r
}

// WatchNow returns a watch as it reads now.
func (c *Cell) WatchNow(name string) *cellwardv1.Watch {
	c.T.Helper()
	page, err := c.ListWatches(c.T.Context(), &cellwardv1.ListWatchesRequest{})
	Check(c.T, err)
	if i := slices.IndexFunc(page.Watches, func(w *cellwardv1.Watch) bool { return w.Name == name }); i >= 0 {
		return page.Watches[i]
	}
	return nil
}

// AwaitWatch returns a watch once it is in a state.
func (c *Cell) AwaitWatch(name, state string) (w *cellwardv1.Watch) {
	c.T.Helper()
	Eventually(c.T, "watch "+name+" is "+state, func() bool { w = c.WatchNow(name); return w.GetState() == state })
	return w
}
