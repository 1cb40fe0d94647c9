package cumulus

import (
	"slices"
	"strings"
	"unicode"

	"rocectl/internal/read/block"
)

// readCommands reads "nv set" and "nv unset" lines, or the one that stands at the block's prompt.
func readCommands(b *block.Block) bool {
	statements := appendCommand(nil, b.Command, b.Prompt.Number)
	for i := 0; i < len(b.Lines); i++ {
		l := b.Lines[i]
		text := strings.TrimPrefix(strings.TrimSpace(l.Text), "sudo ")
		if len(text) < 3 || !strings.EqualFold(text[:3], "nv ") {
			continue
		}
		words, quote := shellWords(text)
		if quote == 0 {
			statements = appendCommand(statements, words, l.Number)
			continue
		}
		// A banner's lines are text, whatever they look like.
		length := slices.IndexFunc(b.Lines[i+1:], func(l block.Line) bool { return strings.ContainsRune(l.Text, quote) })
		if length < 0 {
			return readConfig(b, statements, &damage{l, "a quote is never closed, so the rest was not read"})
		}
		i += 1 + length
	}
	return readConfig(b, statements, nil)
}

func appendCommand(statements []statement, words []string, line int) []statement {
	if len(words) < 3 || !strings.EqualFold(words[0], "nv") {
		return statements
	}
	verb := strings.ToLower(words[1])
	if verb != "set" && verb != "unset" {
		return statements
	}
	// A long list of ports would push the setting out of an origin.
	const maxWord = 60
	shown := slices.Clone(words)
	if len(shown) > 4 && len(shown[3]) > maxWord {
		shown[3] = strings.ToValidUTF8(shown[3][:maxWord], "") + "…"
	}
	return append(statements, statement{words[2:], block.Line{Number: line, Text: strings.Join(shown, " ")}, verb == "unset"})
}

// shellWords splits the first command of a line. open is the quote that the line leaves open, or 0.
// An apostrophe inside a word is taken as written, since people type descriptions that way.
func shellWords(text string) (words []string, open rune) {
	var word strings.Builder
	mayQuote := true
	for _, r := range text + " " {
		switch {
		case open != 0 && r == open:
			open, mayQuote = 0, true
		case open != 0:
			word.WriteRune(r)
		case mayQuote && (r == '\'' || r == '"'):
			open = r
		case unicode.IsSpace(r) || r == ';':
			if word.Len() > 0 {
				words = append(words, word.String())
			}
			if r == ';' {
				return words, 0
			}
			word.Reset()
			mayQuote = true
		case word.Len() == 0 && strings.ContainsRune("#&|", r):
			return words, 0
		default:
			word.WriteRune(r)
			mayQuote = false
		}
	}
	return words, open
}
