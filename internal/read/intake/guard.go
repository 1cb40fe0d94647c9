package intake

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/quote"
)

// guarded returns the file's result without what could be a secret. Whatever a reader makes leaves this package through it.
func (f *file) guarded(folder string) *fabric.Evidence {
	if f.err != nil {
		f.err = guardedError{f.err, f.source}
	}
	e := f.result()
	if !f.stored {
		quote.Guard(e, folder, f.path, f.given)
	}
	return e
}

// guardedError says why a file was not read. A parser's own message may repeat what it stopped at.
type guardedError struct {
	cause  error
	source string
}

func (e guardedError) Error() string { return quote.Message(e.cause.Error(), e.source) }
func (e guardedError) Unwrap() error { return e.cause }
