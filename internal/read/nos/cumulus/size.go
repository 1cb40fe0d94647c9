package cumulus

import (
	"math"
	"strconv"
	"strings"

	"rocectl/internal/model/roce"
)

var sizeUnits = map[string]float64{"": 1, "B": 1, "Bytes": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}

// size reads NVUE's sizes, which are in powers of 1024 and rounded to two places. It gives the roundest
// number that would print so: 146.48 KB is 150000, and 153.00 KB is 153 KiB.
func size(text string) (roce.Bytes, bool) {
	digits, suffix, _ := strings.Cut(text, " ")
	amount, err := strconv.ParseFloat(digits, 64)
	unit := sizeUnits[suffix]
	exact := amount * unit
	if err != nil || unit == 0 || !(exact >= 0 && exact < 1<<62) {
		return 0, false
	}
	for step := 1e15; step > 1 && amount != math.Trunc(amount); step /= 10 {
		if round := math.Round(exact/step) * step; math.Abs(round-exact) <= unit/200 {
			return roce.Bytes(round), true
		}
	}
	return roce.Bytes(math.Round(exact)), true
}
