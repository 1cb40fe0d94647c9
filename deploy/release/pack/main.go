// Command pack writes the .deb and .rpm that an nfpm file describes: pack CONFIG FOLDER.
// It is a module of its own, which keeps nfpm's dependencies out of rocectl's.
package main

import (
	"bytes"
	"log"
	"os"
	"path/filepath"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/rpm"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: pack CONFIG FOLDER")
	}
	for format, packager := range map[string]nfpm.Packager{"deb": deb.Default, "rpm": rpm.DefaultRPM} {
		if err := pack(os.Args[1], os.Args[2], format, packager); err != nil {
			log.Fatalf("%s: %v", format, err)
		}
	}
}

func pack(file, folder, format string, packager nfpm.Packager) error {
	config, err := nfpm.ParseFile(file)
	if err != nil {
		return err
	}
	info, err := config.Get(format)
	if err != nil {
		return err
	}
	info = nfpm.WithDefaults(info)
	name := packager.ConventionalFileName(info)
	var whole bytes.Buffer
	if err := packager.Package(info, &whole); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name), whole.Bytes(), 0o644)
}
