package joblog

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// start is the start-up of pid 7 on a host, in communicators given as "rank size id".
func start(host string, communicators ...string) string {
	text := host + ":7:7 [0] NCCL INFO cudaDriverVersion 12040\n"
	for _, c := range communicators {
		words := strings.Fields(c + " 0x0")
		text += fmt.Sprintf("%s:7:7 [0] NCCL INFO comm 0x1 rank %s nranks %s cudaDev 0 commId %s - Init COMPLETE\n", host, words[0], words[1], words[2])
	}
	return text
}

func TestRuns(t *testing.T) {
	for _, c := range []struct {
		name  string
		files []string
		want  string // for each process, its host, a letter for its run, and its nodes
	}{
		{"a file for each node", []string{start("a", "0 1 0x3", "0 2 0x9"), start("b", "0 1 0x4", "1 2 0x9")}, "aA0 bA0"},
		{"two files reuse a pid", []string{start("a", "0 2 0x1"), start("a", "0 2 0x2")}, "aA0 aB0"},
		{"one file reuses a pid", []string{start("a", "0 2 0x1") + start("b", "1 2 0x1") + start("a", "0 2 0x2"), start("b", "1 2 0x2")}, "aA2 aB0 bA2 bB0"},
		{"a log given twice", []string{start("a", "0 2 0x1") + start("a", "0 2 0x1")}, "aA0"},
		{"whole jobs with no ids", []string{start("a", "0 2") + start("b", "1 2"), start("a", "0 2") + start("b", "1 2")}, "aA2 aB2 bA2 bB2"},
		{"parts with no ids", []string{start("a", "0 2"), start("b", "1 2")}, "a?0 b?0"},
		{"a process that died early", []string{start("a", "0 2 0x1") + start("b")}, "aA0 bA0"},
		{"a restart that died early", []string{start("a", "0 2 0x1") + start("a")}, "aA0 a?0"},
		{"a process seen in /proc too", []string{start("a", "0 2 0x1"), "a:7:7 [0] NCCL INFO Using network IB\n"}, "aA0"},
	} {
		var all fabric.Evidence
		for i, text := range c.files {
			b := block.FromText(fmt.Sprint(i), text)
			Read(b)
			all.Add(b.Evidence)
		}
		letters := map[string]rune{"": '?'}
		var got []string
		for _, d := range fabric.Resolve(&all).Devices {
			for _, key := range d.Processes.Names() {
				p := d.Processes[key]
				if letters[p.Run.Value] == 0 {
					letters[p.Run.Value] = 'A' + rune(len(letters)-1)
				}
				got = append(got, fmt.Sprintf("%s%c%d", d.Name, letters[p.Run.Value], p.Nodes.Value))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
