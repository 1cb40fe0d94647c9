// Generate writes the evidence of the reimaged-node example. Run it with `go generate ./examples`.
package main

import (
	"log"
	"os"

	"rocectl/internal/testkit/fakefleet"
)

func main() {
	if err := write("reimaged-node/" + fakefleet.EvidenceFolder); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	f, err := fakefleet.New(fakefleet.ReimagedNode)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.CopyFS(dir, f.Evidence())
}
