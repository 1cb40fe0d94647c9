package cli

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"rocectl/internal/report"
)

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

// text writes output that has one form.
func (o *outputFlags) text(cmd *cobra.Command, text string) error {
	return o.write(cmd, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// write sends output to standard output, or to a file that appears whole or not at all.
func (o *outputFlags) write(cmd *cobra.Command, produce func(io.Writer) error) error {
	if o.path == "" || o.path == "-" {
		return produce(cmd.OutOrStdout())
	}
	if design := cmd.Flag("design"); design != nil { // the command may have had no need to read it
		if err := spareNamed(cmd, design.Value.String()); err != nil {
			return err
		}
	}
	return writeFile(o.path, produce)
}

func writeFile(path string, produce func(io.Writer) error) error {
	if err := replace(path, produce); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// followLinks returns the path that writing to path would change. It stops at a descriptor, as /dev/stdout leads to.
func followLinks(path string) string {
	const maxLinks = 40 // as Linux has it
	for range maxLinks {
		target, err := os.Readlink(path)
		if _, isOpen := descriptor(path); isOpen || err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path) // not cleaned, as ".." may follow a link
			target = folder + target
		}
		path = target
	}
	return path
}

// descriptor returns N if path is /dev/fd/N, under any name for that folder.
func descriptor(path string) (int, bool) {
	number, err := strconv.Atoi(filepath.Base(path))
	if err != nil {
		return 0, false
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
	own, err := filepath.EvalSymlinks("/dev/fd")
	return number, err == nil && folder == own
}

// replacedBy returns the file whose content an output to path would destroy, or nil.
func replacedBy(path string) fs.FileInfo {
	_, isOpen := descriptor(followLinks(path))
	info, err := os.Stat(path)
	if path == "-" || isOpen || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

// openStream opens what must be written to and not replaced: a descriptor, a pipe or a device. For any other path it returns nil.
func openStream(path string) (*os.File, error) {
	if number, isOpen := descriptor(path); isOpen {
		// Opened by name, it would be written from its start, whatever >> or an earlier command had put there.
		duplicate, err := syscall.Dup(number)
		return os.NewFile(uintptr(duplicate), path), err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.OpenFile(path, os.O_WRONLY, 0)
	}
	return nil, nil
}

func replace(path string, produce func(io.Writer) error) error {
	path = followLinks(path)
	stream, err := openStream(path)
	if err != nil {
		return err
	}
	if stream != nil {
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
