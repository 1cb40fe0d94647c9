package report

import "rocectl/internal/model/fabric"

// Refusal is the answer to evidence that cannot be used.
type Refusal struct {
	Version  Version           `json:"version"`
	Error    string            `json:"error"`
	Problems []*fabric.Problem `json:"problems"`
}

// Print implements Document.
func (r *Refusal) Print(p *Printer) { p.Linef("%s", r.Error) }
