package hosttool

import (
	"slices"
	"strings"
)

// topo reads the matrix of `nvidia-smi topo -m`.
type topo struct {
	s       *scan
	columns []string
	rows    []line
	nics    map[string]string // the legend: NIC0 is mlx5_0
}

// underline is what nvidia-smi puts around the heading even in a pipe. A paste may keep it without the escape byte.
var underline = strings.NewReplacer("\x1b[4m", "", "\x1b[0m", "", "[4m", "", "[0m", "")

func numbered(word, prefix string) bool {
	digits, ok := strings.CutPrefix(word, prefix)
	return ok && isDigits(digits)
}

func openTopo(s *scan, l line) section {
	if !strings.HasSuffix(l.first, "GPU0") {
		return nil
	}
	devices, _, found := strings.Cut(underline.Replace(l.text), "CPU Affinity")
	if !found {
		return nil
	}
	return &topo{s: s, columns: strings.Fields(devices), nics: map[string]string{}}
}

func (t *topo) take(l line) bool {
	switch {
	case strings.Contains(l.text, "CPU Affinity"):
		return len(t.rows) == 0
	case numbered(l.key, "NIC"):
		if isName(l.value) {
			t.nics[l.key] = l.value
		}
		return t.s.need(l, isName(l.value))
	case numbered(l.first, "GPU") && l.key == "":
		t.rows = append(t.rows, l)
		return true
	}
	return slices.Contains(t.columns, l.first) && isDistance(firstWord(l.rest))
}

func isDistance(word string) bool {
	return slices.Contains([]string{"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC", "C2C"}, word) || numbered(word, "NV")
}

func (t *topo) end() {
	for _, l := range t.rows {
		cells := strings.Fields(l.rest)
		if len(cells) <= len(t.columns) || slices.ContainsFunc(cells[:len(t.columns)], func(cell string) bool { return !isDistance(cell) }) {
			t.s.damaged(l)
			continue
		}
		gpu, at := t.s.Device.GPUs.At(strings.Clone(strings.TrimPrefix(l.first, "GPU"))), t.s.at(l)
		for i, column := range t.columns {
			if numbered(column, "NIC") { // only the legend says which device that is
				column = t.nics[column]
			}
			if column != "" && cells[i] != "X" {
				gpu.Distance.Set(strings.Clone(column), strings.Clone(cells[i]), at)
			}
		}
		affinity := cells[len(t.columns):]
		if strings.Trim(affinity[0], "0123456789,-") == "" {
			setText(&gpu.CPUs, affinity[0], at)
		}
		if len(affinity) > 1 {
			setNumber(&gpu.NUMA, affinity[1], at)
		}
	}
}
