// Package rules holds every check, each a value with its manual page.
package rules

// IDs returns the id of every rule.
func IDs() []string { return nil }
