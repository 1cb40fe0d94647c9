package cli

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/testkit/fakefleet"
)

// FuzzJudge takes evidence past the readers, to every command that judges it. Each three bytes of edits
// replace one value of a small fleet's snapshot with an odd one.
func FuzzJudge(f *testing.F) {
	small, err := fakefleet.New(fakefleet.Spec{Units: 1, Hosts: 3, Rails: 1, Load: fakefleet.Heavy, Faults: []fakefleet.Fault{{Kind: fakefleet.Unmarked, Device: "su1-n02"}}})
	if err != nil {
		f.Fatal(err)
	}
	dir := f.TempDir()
	if err := small.Save(dir); err != nil {
		f.Fatal(err)
	}
	var snapshot bytes.Buffer
	Run(f.Context(), []string{"collect", filepath.Join(dir, fakefleet.EvidenceFolder)}, nil, &snapshot, f.Output())
	whole := snapshot.Bytes()
	values := slices.DeleteFunc(regexp.MustCompile(`"([\w./-]+)":(\d+|true|"[^"\\]*")`).FindAllSubmatchIndex(whole, -1), func(m []int) bool {
		return slices.Contains([]string{"source", "line", "text", "version"}, string(whole[m[2]:m[3]]))
	})
	numbers := []string{"0", "1", "-1", "7", "8", "64", "255", "1500", "4294967295", "9223372036854775807"}
	words := []string{`""`, `"*"`, `"?"`, `"/"`, `"pcp"`, `"bond"`, `"su1-n01"`, `"swp1s0"`, `"mlx5_0/1"`, `"::"`, `"a[1-"`}

	f.Add([]byte{})
	f.Add([]byte{0, 9, 2, 1, 40, 9, 2, 200, 5})
	f.Fuzz(func(t *testing.T, edits []byte) {
		replaced := map[int]byte{}
		for edit := range slices.Chunk(edits[:len(edits)/3*3], 3) {
			replaced[(int(edit[0])<<8|int(edit[1]))%len(values)] = edit[2]
		}
		var evidence strings.Builder
		from := 0
		for i, m := range values {
			if choice, edited := replaced[i]; edited {
				odd := map[byte][]string{'"': words, 't': {"false"}}[whole[m[4]]]
				if odd == nil {
					odd = numbers
				}
				evidence.WriteString(string(whole[from:m[4]]) + odd[int(choice)%len(odd)])
				from = m[5]
			}
		}
		evidence.Write(whole[from:])
		for _, command := range []string{
			"diagnose --format json", "show --format json", "trace su1-n01 su1-n02 --format json", "diagnose --format html", "check", "init",
		} {
			var stdout bytes.Buffer
			var stderr strings.Builder
			Run(t.Context(), append(strings.Fields(command), "-"), strings.NewReader(evidence.String()), &stdout, &stderr)
			if strings.Contains(stderr.String(), "json:") && !strings.Contains(stderr.String(), "damaged") ||
				strings.HasSuffix(command, "json") && stdout.Len() > 0 && !json.Valid(stdout.Bytes()) {
				t.Errorf("%s wrote no JSON: %s", command, &stderr)
			}
		}
	})
}
