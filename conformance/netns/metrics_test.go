//go:build netns

package netns

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var metricName = regexp.MustCompile(`\b(cellward_[a-z_]+?)(_bucket|_count|_sum)?\b`)

func metricsIn(text string) (names []string) {
	for _, match := range metricName.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// wantMetricsAsDocumented holds the alert rules and the manual to the scrape of a
// node that has a peer and has served a call.
func wantMetricsAsDocumented(t *testing.T, scrape string) {
	t.Helper()
	exported := metricsIn(scrape)
	for _, name := range metricsIn(readRepo(t, "deploy/prometheus/alerts.yaml")) {
		if !slices.Contains(exported, name) {
			t.Errorf("an alert reads %s, which no node exports", name)
		}
	}
	always, _, _ := strings.Cut(readRepo(t, "docs/operations.md"), "A series appears with its first event.")
	if documented := metricsIn(always); !slices.Equal(documented, exported) {
		t.Errorf("docs/operations.md has the metrics\n%v\nand a node exports\n%v", documented, exported)
	}
}
