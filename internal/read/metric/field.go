package metric

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// field binds a label to a fact. A fact that is unknown has no label.
type field struct {
	label string
	get   func() string
	set   func(text string, at *fabric.Origin) error
}

func one[T any](label string, f *fabric.Fact[T]) field {
	return field{label, func() string { return factText(*f) }, func(text string, at *fabric.Origin) (err error) {
		*f, err = parseFact[T](text, at)
		return err
	}}
}

// each binds a label to a table of facts, written as "0=true 1=false".
func each[K comparable, T any](label string, facts *fabric.Facts[K, T]) field {
	get := func() string {
		var items []string
		for key, f := range *facts {
			if text := factText(f); text != "" {
				items = append(items, word(valueText(key))+"="+word(text))
			}
		}
		slices.SortFunc(items, fabric.CompareNames)
		return strings.Join(items, " ")
	}
	set := func(text string, at *fabric.Origin) error {
		found := fabric.Facts[K, T]{}
		for text != "" {
			keyText, rest, errName := cutWord(text, "=")
			item, rest, errItem := cutWord(rest, " ")
			key, errKey := parseValue[K](keyText)
			f, errFact := parseFact[T](item, at)
			if err := errors.Join(errName, errItem, errKey, errFact); err != nil {
				return err
			}
			found[key], text = f, rest
		}
		*facts = found
		return nil
	}
	return field{label, get, set}
}

func word(text string) string {
	if strings.ContainsAny(text, " =") || strings.HasPrefix(text, `"`) {
		return strconv.Quote(text)
	}
	return text
}

// cutWord undoes word, and drops the separator that follows.
func cutWord(text, separator string) (word, rest string, err error) {
	if !strings.HasPrefix(text, `"`) {
		word, rest, _ = strings.Cut(text, separator)
		return word, rest, nil
	}
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", "", err
	}
	word, err = strconv.Unquote(quoted)
	return word, strings.TrimPrefix(text[len(quoted):], separator), err
}

func statusText(s fabric.Status) string { return fmt.Sprintf("(%s)", s) }

func factText[T any](f fabric.Fact[T]) string {
	switch {
	case f.Unknown():
		return ""
	case !f.Has():
		return statusText(f.Status)
	}
	return valueText(f.Value)
}

func parseFact[T any](text string, at *fabric.Origin) (fabric.Fact[T], error) {
	for _, status := range []fabric.Status{fabric.Unset, fabric.Unsupported} {
		if text == statusText(status) {
			return fabric.Fact[T]{Status: status, Origin: at}, nil
		}
	}
	value, err := parseValue[T](text)
	if err != nil {
		return fabric.Fact[T]{}, err
	}
	return fabric.Known(value, at), nil
}

// valueText is a value as a snapshot has it. A string loses its quotes, unless it could then be taken for something else.
func valueText[T any](value T) string {
	data, _ := json.Marshal(value) // a value that has no JSON gets no label
	var text string
	if json.Unmarshal(data, &text) == nil && text != "" && text[0] != '(' && text[0] != '"' {
		return text
	}
	return string(data)
}

func parseValue[T any](text string) (value T, err error) {
	data := []byte(text)
	if zero, _ := json.Marshal(value); strings.HasPrefix(string(zero), `"`) && !strings.HasPrefix(text, `"`) {
		data, _ = json.Marshal(text) // every string has JSON
	}
	err = json.Unmarshal(data, &value)
	return value, err
}
