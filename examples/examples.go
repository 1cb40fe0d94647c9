// Package examples holds the evidence that is built into rocectl.
package examples

import (
	"embed"
	"io/fs"
)

//go:generate go run ./internal/generate

//go:embed reimaged-node/evidence
var files embed.FS

// ReimagedNode is the evidence of the example that `rocectl demo` diagnoses.
var ReimagedNode, _ = fs.Sub(files, ReimagedNodePath) // which fails only for a malformed path

// ReimagedNodePath is where that evidence lies in this folder.
const ReimagedNodePath = "reimaged-node/evidence"
