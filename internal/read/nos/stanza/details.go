package stanza

import (
	"iter"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// Detail is one port's part of the text of "show interface".
type Detail struct {
	Head block.Line // "Ethernet1/1 is up"
	// Figures holds each number by the words that follow it, in lower case: "crc", "input packets".
	// The bytes that follow a count of packets are "input packets bytes".
	Figures map[string]string
}

// Details yields each Ethernet port of "show interface". A number comes before its words, so one that is cut has none.
func (s *State) Details() iter.Seq2[*fabric.Interface, Detail] {
	return func(yield func(*fabric.Interface, Detail) bool) {
		var port *fabric.Interface
		var d Detail
		for _, l := range s.Block.Lines {
			switch words := strings.Fields(strings.ToLower(strings.ReplaceAll(l.Text, ",", " "))); {
			case len(words) < 2:
			case isNumber(words[0]):
				if port != nil {
					d.addFigures(words)
				}
			case words[1] == "is" && isNumber(words[0][len(words[0])-1:]): // and so not "Hardware is Ethernet"
				if port != nil && !yield(port, d) {
					return
				}
				port, d = s.Port(words[0], l), Detail{l, map[string]string{}}
			}
		}
		if port != nil {
			yield(port, d)
		}
	}
}

func (d Detail) addFigures(words []string) {
	previous := ""
	for len(words) > 0 {
		end := 1
		for end < len(words) && !isNumber(words[end]) {
			end++
		}
		label := strings.Join(words[1:end], " ")
		if label == "bytes" {
			label = previous + " bytes"
		}
		d.Figures[label], previous, words = words[0], label, words[end:]
	}
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }
