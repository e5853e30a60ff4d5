package cli

import (
	"regexp"
	"strings"
	"testing"
)

// A reader needs a light margin and dark finder squares, whatever the terminal's own colours are.
func TestAQRCodePaintsItsOwnBlackAndWhite(t *testing.T) {
	cell := regexp.MustCompile("\x1b\\[38;5;(16|231);48;5;(16|231)m([ ▄])")
	shade := map[string]string{"16": "#", "231": "."}
	var rows []string
	drawn, err := drawQR("otpauth://totp/a?secret=ABC", true)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(drawn) {
		if rest := cell.ReplaceAllString(line, ""); rest != "\x1b[0m\n" {
			t.Fatalf("%q is in the terminal's colours", rest)
		}
		upper, lower := "", ""
		for _, m := range cell.FindAllStringSubmatch(line, -1) {
			upper, lower = upper+shade[m[2]], lower+shade[map[string]string{" ": m[2], "▄": m[1]}[m[3]]]
		}
		rows = append(rows, upper, lower)
	}
	for i, want := range []string{"............", "....#######.", "....#.....#.", "....#.###.#."} {
		if row := rows[quietZone-1+i]; !strings.HasPrefix(row, want) || !strings.HasSuffix(row, "....") {
			t.Errorf("row %d is %s", quietZone-1+i, row)
		}
	}
}
