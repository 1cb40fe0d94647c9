package nos_test

import (
	"os"
	"path/filepath"
	"testing"

	"rocectl/internal/read/intake"
	"rocectl/internal/testkit/nostest"
	"rocectl/internal/testkit/testenv"
)

func TestEachSystemDeclinesTheOtherPublicSamples(t *testing.T) {
	files, err := filepath.Glob(testenv.Shared(t, "corpus", "*", "*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no samples", err)
	}
	for _, name := range files {
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			text := nostest.File(t, name)
			for _, system := range intake.Systems {
				if filepath.Base(filepath.Dir(name)) != system.Name {
					nostest.Declines(t, system, text)
				}
			}
		})
	}
}
