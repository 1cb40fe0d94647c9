package cableplan

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// Write prints cables as topology.dot, which Load and PTM read.
func Write(w io.Writer, cables []*fabric.Cable) error {
	var text strings.Builder
	text.WriteString("graph G {\n")
	for _, c := range cables {
		if slices.Contains([]string{c.A.Device, c.A.Port, c.B.Device, c.B.Port}, "") {
			return fmt.Errorf("the cable from %q to %q needs a device and a port at each end", c.A, c.B)
		}
		text.WriteString("    " + edge(c.A, c.B) + "\n")
	}
	text.WriteString("}\n")
	_, err := io.WriteString(w, text.String())
	return err
}

func edge(a, b fabric.Place) string {
	return quote(a.Device) + ":" + quote(a.Port) + " -- " + quote(b.Device) + ":" + quote(b.Port)
}

// quote uses Go's escapes, as DOT's own cannot end a name in a backslash. The parser refuses a bare U+FFFD.
func quote(name string) string { return strings.ReplaceAll(strconv.Quote(name), "\ufffd", `\ufffd`) }
