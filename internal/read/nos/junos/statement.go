package junos

import (
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
)

// statement is one setting as the words of its set command. A list's items stand in it without brackets.
type statement struct {
	words []string // what is left below the level being read
	path  []string // every word, as written
	line  int
}

// word returns the statement's word at i, or "" past its end.
func (s statement) word(i int) string {
	if i >= len(s.words) {
		return ""
	}
	return s.words[i]
}

func (s statement) from(i int) statement {
	s.words = s.words[i:]
	return s
}

// upTo shortens the statement to n more words, for an origin that must not show what follows.
func (s statement) upTo(n int) statement {
	s.path, s.words = s.path[:len(s.path)-len(s.words)+n], s.words[:n]
	return s
}

// number reads the first word as a whole number of at most limit.
func (s statement) number(limit int) (int, bool) { return nos.Int(s.word(0), 0, limit) }

// source spells out the whole path, as "pfc;" alone says nothing and its line in the file may hold other statements.
func (s statement) source() block.Line {
	return block.Line{Number: s.line, Text: strings.Join(s.path, " ")}
}

// stanza is the statements below one level, weakest first. A bare heading is a statement with no words.
type stanza []statement

// under returns what lies below a path. It is nil if the path is not configured.
func (z stanza) under(path ...string) stanza {
	var found stanza
	for _, s := range z {
		if len(s.words) >= len(path) && slices.Equal(s.words[:len(path)], path) {
			found = append(found, s.from(len(path)))
		}
	}
	return found
}

// option returns what follows a keyword wherever it stands, since options may share a statement or have one each.
func (z stanza) option(keyword string) stanza {
	var found stanza
	for _, s := range z {
		for i, word := range s.words {
			if word == keyword {
				found = append(found, s.from(i+1))
			}
		}
	}
	return found
}

// value returns the strongest statement that has a word.
func (z stanza) value() (statement, bool) {
	for _, s := range slices.Backward(z) {
		if len(s.words) > 0 {
			return s, true
		}
	}
	return statement{}, false
}

// named splits the stanza by its first word.
func (z stanza) named() map[string]stanza {
	parts := map[string]stanza{}
	for _, s := range z {
		if len(s.words) > 0 {
			parts[s.words[0]] = append(parts[s.words[0]], s.from(1))
		}
	}
	return parts
}

// stranger returns a statement that begins with none of the known words.
func (z stanza) stranger(known ...string) (statement, bool) {
	for _, s := range z {
		if len(s.words) > 0 && !slices.Contains(known, s.words[0]) {
			return s, true
		}
	}
	return statement{}, false
}

// numbers returns the numbers that each statement begins with.
func (z stanza) numbers() []int {
	var all []int
	for _, s := range z {
		for _, word := range s.words {
			n, err := strconv.ParseUint(word, 10, 16)
			if err != nil {
				break
			}
			all = append(all, int(n))
		}
	}
	return all
}
