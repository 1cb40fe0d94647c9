package render

import (
	"fmt"
	"strings"

	"rocectl/internal/intent/design"
	"rocectl/internal/read/cableplan"
)

// Cabling returns the design's cables as topology.dot.
func Cabling(d *design.Design) (string, error) {
	if len(d.Plan()) == 0 {
		return "", fmt.Errorf("%s plans no cable: give it `cabling`, as a file or a layout", d.Path)
	}
	var out strings.Builder
	err := cableplan.Write(&out, d.Plan())
	return out.String(), err
}
