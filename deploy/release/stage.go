package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"rocectl/internal/cli"
)

// copies gives, for each pattern in the repository, the name or folder that it takes in a package.
var copies = map[string]string{
	"LICENSE":                        "share/doc/rocectl/copyright",
	"docs/*.md":                      "share/doc/rocectl/",
	"docs/*/*.md":                    "share/doc/rocectl/",
	"deploy/systemd/*.service":       "lib/systemd/system/",
	"deploy/systemd/rocectl.default": "etc/default/rocectl",
	"deploy/prometheus/alerts.yaml":  "share/rocectl/prometheus/",
	"deploy/grafana/*":               "share/rocectl/grafana/",
	"deploy/slurm/*":                 "share/rocectl/slurm/",
	"deploy/npd/*":                   "share/rocectl/npd/",
}

// folder writes files below a path.
type folder string

func (f folder) write(name string, content []byte, mode fs.FileMode) error {
	path := filepath.Join(string(f), name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, mode), os.Chmod(path, mode))
}

// stageFiles lays out everything but the program, as under a prefix such as /usr.
func stageFiles(stage, version string) error {
	to := folder(stage)
	for pattern, name := range copies {
		files, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, file := range files {
			if err := to.copy(file, pattern, name); err != nil {
				return err
			}
		}
	}
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	var bash, zsh, fish bytes.Buffer
	return errors.Join(
		os.Chmod(filepath.Join(stage, "bin", "rocectl"), 0o755),
		root.GenBashCompletionV2(&bash, true), to.write("share/bash-completion/completions/rocectl", bash.Bytes(), 0o644),
		root.GenZshCompletion(&zsh), to.write("share/zsh/site-functions/_rocectl", zsh.Bytes(), 0o644),
		root.GenFishCompletion(&fish, true), to.write("share/fish/vendor_completions.d/rocectl.fish", fish.Bytes(), 0o644),
		to.manual(root, version),
	)
}

// copy keeps, below a name that ends in a slash, the part of the file's path that the pattern leaves open.
func (f folder) copy(file, pattern, name string) error {
	if fixed, _, _ := strings.Cut(pattern, "*"); strings.HasSuffix(name, "/") {
		name += file[strings.LastIndex(fixed, "/")+1:]
	}
	info, errInfo := os.Stat(file)
	content, errRead := os.ReadFile(file)
	if err := errors.Join(errInfo, errRead); err != nil {
		return err
	}
	if info.Mode()&0o100 != 0 {
		return f.write(name, content, 0o755)
	}
	return f.write(name, content, 0o644)
}

// asMarkdown keeps help as it is written: cobra makes man pages by way of Markdown, where mlx5_[0-7] (default) is a link.
var asMarkdown = strings.NewReplacer(`\`, `\\`, "[", `\[`, "<", `\<`, "*", `\*`)

// manual writes the man page of a command and of each below it.
func (f folder) manual(cmd *cobra.Command, version string) error {
	cmd.DisableAutoGenTag, cmd.Long = true, asMarkdown.Replace(cmd.Long)
	cmd.InitDefaultHelpFlag()
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage = "\n> " + asMarkdown.Replace(flag.Usage) // a quotation is indented below its flag
	})
	var page bytes.Buffer
	packed := gzip.NewWriter(&page)
	name := "share/man/man1/" + strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	err := errors.Join(doc.GenMan(cmd, &doc.GenManHeader{Source: "rocectl " + version}, packed), packed.Close(), f.write(name, page.Bytes(), 0o644))
	for _, below := range cmd.Commands() {
		if below.IsAvailableCommand() {
			err = errors.Join(err, f.manual(below, version))
		}
	}
	return err
}

// tarball packs a folder under its own name, with root as the owner.
func tarball(path, stage string) error {
	var whole bytes.Buffer
	packed := gzip.NewWriter(&whole)
	archive := tar.NewWriter(packed)
	err := filepath.Walk(stage, func(file string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name := filepath.Base(stage) + strings.TrimPrefix(file, stage)
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode()), Size: info.Size(), ModTime: info.ModTime()}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	return errors.Join(err, archive.Close(), packed.Close(), os.WriteFile(path, whole.Bytes(), 0o644))
}
