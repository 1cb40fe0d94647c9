package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"rocectl/internal/report"
)

// choice is a flag that takes one of a few words; the first is its default.
type choice[T ~string] struct {
	value   T
	allowed []T
}

func (c *choice[T]) add(cmd *cobra.Command, name, usage string, allowed ...T) {
	c.value, c.allowed = allowed[0], allowed
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (c *choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}

func (c *choice[T]) String() string { return string(c.value) }
func (c *choice[T]) Type() string   { return strings.Join(c.words(), "|") }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, T(word)) {
		return fmt.Errorf("use %s", strings.Join(c.words(), ", "))
	}
	c.value = T(word)
	return nil
}

// outputFlags are --format and -o.
type outputFlags struct {
	format choice[report.Format]
	path   string
}

// add gives a command text and JSON, and any further formats.
func (o *outputFlags) add(cmd *cobra.Command, more ...report.Format) {
	o.format.add(cmd, "format", "the form of the answer", append([]report.Format{report.Text, report.JSON}, more...)...)
	o.addPath(cmd)
}

// addPath gives a command -o alone, for output that has one form.
func (o *outputFlags) addPath(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write to `FILE`, not standard output")
}

// report writes a document in the chosen format.
func (o *outputFlags) report(cmd *cobra.Command, doc report.Document) error {
	return o.write(cmd, func(w io.Writer) error { return report.Write(w, o.format.value, doc) })
}

// write sends output to standard output, or to a file that appears whole or not at all.
func (o *outputFlags) write(cmd *cobra.Command, produce func(io.Writer) error) error {
	if o.path == "" || o.path == "-" {
		return produce(cmd.OutOrStdout())
	}
	if err := writeFile(o.path, produce); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.path, err)
	}
	return nil
}

func writeFile(path string, produce func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe or /dev/null must not be replaced
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer stream.Close()
		return produce(stream)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing once the file is in place
	buffered := bufio.NewWriter(file)
	if err := produce(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
