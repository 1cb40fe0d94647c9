package read

import (
	"io"
	"slices"

	"rocectl/internal/cabling"
	"rocectl/internal/capture"
	"rocectl/internal/fabric"
	"rocectl/internal/hosttool"
	"rocectl/internal/joblog"
	"rocectl/internal/nos"
	"rocectl/internal/nos/cumulus"
	"rocectl/internal/nos/eos"
	"rocectl/internal/nos/junos"
	"rocectl/internal/nos/nxos"
	"rocectl/internal/nos/onyx"
	"rocectl/internal/nos/sonic"
	"rocectl/internal/source"
)

// Systems are the switch operating systems, one to a line.
var Systems = []nos.System{
	sonic.System, // first, as its configs are the largest and each system parses JSON for itself
	cumulus.System,
	junos.System,
	onyx.System,
	nxos.System,
	eos.System, // last, as it also takes port settings that name no system
}

// readers are offered each block that no switch system claims, after hosttool. All of them see it, as one log may hold several tools' output.
var readers = []source.Reader{
	joblog.Read,
	cabling.Read,
}

// binaryFormat is a file that is not text, known by its first bytes.
type binaryFormat struct {
	matches func(head []byte) bool
	// read is given the file's name, as origins show it, and all of its bytes, uncompressed.
	read func(source string, r io.Reader) (*fabric.Evidence, error)
}

// binaryFormats are tried before a file is taken for text.
var binaryFormats = []binaryFormat{
	{capture.Is, capture.Read},
}

// dispatch reports whether any reader understood b.
var dispatch source.Reader = func(b *source.Block) bool {
	// A host's own tools are most of a fleet's evidence, and need not be searched for everything else.
	problems := len(b.Evidence.Problems)
	understood, rest := hosttool.ReadOwn(b)
	if failed := !understood && len(b.Evidence.Problems) > problems; failed || !rest {
		return understood
	}
	if !understood {
		if slices.ContainsFunc(Systems, func(system nos.System) bool { return system.Read(b) }) {
			return true
		}
		understood = hosttool.Read(b)
	}
	for _, read := range readers {
		understood = read(b) || understood
	}
	return understood
}
