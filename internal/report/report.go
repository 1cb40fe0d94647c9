// Package report presents results as text, JSON and HTML.
package report

import (
	"encoding/json"
	"io"
)

// Format is a form of output.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

// Version is the version of every JSON document. Its zero value marshals as the current one.
type Version struct{}

// MarshalJSON implements json.Marshaler.
func (Version) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

// Document is a result. Its JSON is its own encoding, which begins with a Version.
type Document interface {
	Print(*Printer)
}

// Write writes a document in a format. Text has colour only if w is a terminal.
func Write(w io.Writer, format Format, doc Document) error {
	if format == JSON {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(doc)
	}
	p := newPrinter(w)
	doc.Print(p)
	return p.out.Flush()
}
