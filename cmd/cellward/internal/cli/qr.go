package cli

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// quietZone is the light margin that a reader needs around a code, in modules.
const quietZone = 4

// drawQR returns text as a QR code, two modules to a character. With colour, it
// paints its own black and white, which no theme changes; without, it draws the
// light modules, as suits light text on a dark ground.
func drawQR(text string, colour bool) (string, error) {
	code, err := qr.Encode(text, qr.L, qr.Auto)
	if err != nil {
		return "", fmt.Errorf("draw a QR code: %w", err)
	}
	// By the upper module, then the lower: 0 is light, 1 dark.
	cells, end := [2][2]string{{"█", "▀"}, {"▄", " "}}, "\n"
	if colour {
		// A module is background wherever it can be, since glyphs leave gaps between lines.
		const onWhite, onBlack = "\x1b[38;5;16;48;5;231m", "\x1b[38;5;231;48;5;16m"
		cells, end = [2][2]string{{onWhite + " ", onWhite + "▄"}, {onBlack + "▄", onBlack + " "}}, "\x1b[0m\n"
	}
	size := code.Bounds().Dx()
	dark := func(x, y int) int {
		if x < 0 || y < 0 || x >= size || y >= size || code.At(x, y) != color.Black {
			return 0
		}
		return 1
	}
	var out strings.Builder
	for y := -quietZone; y < size+quietZone; y += 2 {
		for x := -quietZone; x < size+quietZone; x++ {
			out.WriteString(cells[dark(x, y)][dark(x, y+1)])
		}
		out.WriteString(end)
	}
	return out.String(), nil
}
