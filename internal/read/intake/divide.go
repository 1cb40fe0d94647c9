package intake

import (
	"slices"
	"strings"

	"rocectl/internal/read/block"
)

// piece is the output of one command.
type piece struct {
	command
	lines []block.Line
}

// divide shares the output of "a; b" among its commands. Where that cannot be done for certain,
// all of it is one piece with no command, so that no output is put on the wrong port.
func divide(commands []command, lines []block.Line) []piece {
	if len(commands) == 0 {
		return divideAtDates(command{}, lines)
	}
	if len(commands) == 1 && commands[0].words == nil {
		return divideAtDates(commands[0], lines)
	}
	var pieces []piece
	rest := lines
	for i, c := range commands {
		length := 0
		if !c.isQuiet() {
			length = outputLength(c, slices.DeleteFunc(slices.Clone(commands[i+1:]), command.isQuiet), rest)
		}
		if length < 0 {
			return divideAtDates(untied(commands), lines)
		}
		pieces, rest = append(pieces, piece{c, trimBlank(rest[:length])}), rest[length:]
	}
	if len(rest) > 0 { // every command was quiet, and this is something else's
		pieces = append(pieces, piece{lines: rest})
	}
	return pieces
}

// outputLength returns how many of lines are c's, or -1.
func outputLength(c command, later []command, lines []block.Line) int {
	switch {
	case len(later) == 0:
		return len(lines)
	case len(lines) == 0:
		return -1
	case c.program() == "echo" && c.prints("") && lines[0].Text != "":
		return 0 // the blank line went with the output before it
	case c.isDate() || c.isHostname() || c.isBootID() || c.program() == "echo":
		return 1
	case len(lines) == len(later)+1 && !c.filtered && c.opening() == "":
		return 1
	}
	next := later[0]
	if next.program() == "echo" && next.prints("") {
		return outputLength(c, later[1:], lines)
	}
	if listsDevices[c.program()] && next.program() == c.program() && next.prints(unindented(lines[0].Text)) {
		return listingLength(next, len(later), lines)
	}
	// A second run of a tool begins as the first did.
	repeats := next.program() == c.program() && next.opening() == c.opening() && (c.opening() == "" || c.filtered) && c.program() != "cat"
	if repeats && next.target == c.target && !slices.Equal(next.words, c.words) && c.opening() == "" {
		repeats = false
	}
	for i, l := range lines {
		text := unindented(l.Text)
		if i > 0 && repeats && firstKey(text) == firstKey(unindented(lines[0].Text)) || (i > 0 || next.isIncidental()) && next.prints(text) {
			return i
		}
	}
	return -1
}

// listsDevices are the tools that print their opening for each device, so that it need not begin another run.
var listsDevices = set("ibstat ibv_devinfo ibdev2netdev rdma")

// listingLength ends a listing where its first device comes again, or at its second if each run has just one.
func listingLength(next command, later int, lines []block.Line) int {
	device := func(l block.Line) []string {
		fields := strings.Fields(l.Text)
		return fields[:min(len(fields), 2)]
	}
	var starts []int
	for i, l := range lines[1:] {
		if !next.prints(unindented(l.Text)) {
			continue
		}
		if slices.Equal(device(l), device(lines[0])) {
			return i + 1
		}
		starts = append(starts, i+1)
	}
	if len(starts) != later {
		return -1
	}
	return starts[0]
}

func firstKey(text string) string {
	if key, _, found := strings.Cut(text, ":"); found {
		return key
	}
	fields := strings.Fields(text)
	return strings.Join(fields[:min(len(fields), 2)], " ")
}

// openings are how tools begin their output, by program or by program and first argument.
var openings = map[string]string{
	"mlnx_qos": "DCBX mode", "ethtool -S": "NIC statistics", "ethtool -a": "Pause parameters", "ethtool -i": "driver:",
	"ethtool": "Settings for", "show_gids": "DEV", "ibv_devinfo": "hca_id:", "ibstat": "CA '", "lsmod": "Module ",
	"dcb pfc": "pfc-cap", "dcb ets": "willing", "rdma link": "link ", "rdma statistic": "link ",
}

func (c command) opening() string {
	if len(c.words) > 1 {
		if opening, found := openings[c.program()+" "+c.words[1]]; found {
			return opening
		}
	}
	return openings[c.program()]
}

// prints reports whether text is recognisably the first line of the command's output.
func (c command) prints(text string) bool {
	switch {
	case c.isDate():
		_, ok := parseDate(text)
		return ok
	case c.program() == "echo":
		said, _, open := strings.Cut(strings.Join(c.words[1:], " "), "$")
		return text == strings.TrimSpace(said) || open && said != "" && strings.HasPrefix(text, said)
	case c.program() == "ibdev2netdev":
		return strings.Contains(text, " ==> ")
	}
	return c.opening() != "" && strings.HasPrefix(text, c.opening())
}

func (c command) isHostname() bool {
	switch strings.Join(c.words, " ") {
	case "hostname", "hostname -s", "hostname -f", "uname -n", "cat /etc/hostname", "cat /proc/sys/kernel/hostname":
		return true
	}
	return false
}

func (c command) isBootID() bool {
	return len(c.words) == 2 && c.words[0] == "cat" && strings.HasSuffix(c.words[1], "/random/boot_id")
}

// divideAtDates cuts the output of a script or loop that prints the date before each round.
func divideAtDates(c command, lines []block.Line) []piece {
	var pieces []piece
	date := command{words: []string{"date"}, target: c.target}
	for len(lines) > 1 && date.prints(lines[0].Text) {
		length := slices.IndexFunc(lines[1:], func(l block.Line) bool { return date.prints(l.Text) && len(l.Text) >= len(lines[0].Text)-1 })
		if length < 0 {
			length = len(lines) - 1
		}
		pieces = append(pieces, piece{date, lines[:1]}, piece{c, trimBlank(lines[1 : 1+length])})
		lines = lines[1+length:]
	}
	return append(pieces, piece{c, lines})
}
