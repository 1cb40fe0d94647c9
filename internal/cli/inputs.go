package cli

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
)

// outputFlagNames are the flags that name a file to replace.
var outputFlagNames = []string{"output", "snapshot", "pcap"}

// spare returns an error if the command would replace a file that it reads. It is called as each input is read, before
// any work is done. It clears the flag at fault, as preflight writes a report even of its own failure.
func spare(cmd *cobra.Command, inputs ...fs.FileInfo) error {
	for _, name := range outputFlagNames {
		flag := cmd.Flag(name)
		if flag == nil {
			continue
		}
		path := flag.Value.String()
		old := replacedBy(path)
		for _, input := range inputs {
			if os.SameFile(old, input) {
				_ = flag.Value.Set("") // a string flag takes any value
				return fmt.Errorf("--%s %s would replace a file that this command reads; name another", name, path)
			}
		}
	}
	return nil
}

// spareNamed is spare for files by name; "-" is standard input. One that is absent is for its reader to report.
func spareNamed(cmd *cobra.Command, paths ...string) error {
	var inputs []fs.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if stdin, isFile := cmd.Root().InOrStdin().(*os.File); isFile && path == "-" {
			info, err = stdin.Stat()
		}
		if err == nil {
			inputs = append(inputs, info)
		}
	}
	return spare(cmd, inputs...)
}

// readEvidence reads files, folders and archives. In a folder, a file that is no evidence, such as the last report, may be replaced.
func readEvidence(cmd *cobra.Command, paths ...string) (*fabric.Evidence, error) {
	if err := spareNamed(cmd, paths...); err != nil {
		return nil, err
	}
	e, used, err := intake.PathsUsing(cmd.Context(), paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	return e, spare(cmd, used...)
}
