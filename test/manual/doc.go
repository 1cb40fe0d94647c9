// Package manual tests the README and docs: their links lead somewhere, their commands run,
// and the references are what the code generates.
package manual
