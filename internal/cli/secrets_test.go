package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"rocectl/internal/testkit/fakefleet"
	"rocectl/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readerSamples returns the fixtures of every reader, and what a fleet with each switch system prints.
func readerSamples(t *testing.T) []string {
	t.Helper()
	var samples []string
	readers := filepath.Join(testenv.Root(t), "internal", "read")
	for _, archive := range must(filepath.Glob(filepath.Join(readers, "*", "testdata", "*.txtar"))) {
		files := must(txtar.ParseFile(archive)).Files
		for i := 1; i < len(files); i++ {
			if files[i].Name == "want" {
				samples = append(samples, string(files[i-1].Data))
			}
		}
	}
	fleet := must(fakefleet.New(fakefleet.Spec{
		Units: 1, Hosts: 2, Rails: 6, Load: fakefleet.Heavy, Brief: true, Systems: []string{"cumulus", "eos", "nxos", "junos", "sonic", "onyx"},
	}))
	return slices.Concat(samples, textsIn(fleet.Evidence()), []string{"graph plan {\n  \"n1\":\"eth0\" -- \"leaf1\":\"swp1\"\n}\n"})
}

// textsIn returns the files of a folder that are text, and short enough to be read many times.
func textsIn(folder fs.FS) []string {
	var texts []string
	_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error { // it returns only our own errors
		data, err := fs.ReadFile(folder, name)
		if err == nil && len(data) > 0 && len(data) < 64<<10 && !bytes.Contains(data, []byte{0}) {
			texts = append(texts, string(data))
		}
		return nil
	})
	return texts
}

// secretForms are ways in which a secret is printed. The first has nothing to tell it from a name.
var secretForms = []string{"%s", "SLURM_JWT=%s", "HF=%s", "https://bob:%s@hub.example/a", "GET /a?sig=%s", "Bearer %s", "--password %s", `"apiKey": "%s"`}

// planting is a token, and the line that it was put in.
type planting struct {
	token, line string
	bare        bool
}

func newToken(random *rand.Rand) string {
	alphabets := []string{"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", "0123456789abcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"}
	alphabet := alphabets[random.IntN(len(alphabets))]
	token := make([]byte, 20+random.IntN(21))
	for i := range token {
		token[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(token)
}

// plant puts tokens in about one line of ten: before it, after it, between two of its words, or on a line of their own.
func plant(random *rand.Rand, sample string) (string, []planting) {
	lines := strings.Split(strings.TrimSuffix(sample, "\n"), "\n")
	var planted []planting
	for _, at := range random.Perm(len(lines))[:1+random.IntN(1+len(lines)/10)] {
		token, form := newToken(random), random.IntN(len(secretForms))
		secret := fmt.Sprintf(secretForms[form], token)
		words := strings.Split(lines[at], " ")
		lines[at] = []string{
			secret + " " + lines[at],
			lines[at] + " " + secret,
			strings.Join(slices.Insert(words, random.IntN(len(words)), secret), " "),
			lines[at] + "\n" + secret,
		}[random.IntN(4)]
		planted = append(planted, planting{token, lines[at], form == 0})
	}
	return strings.Join(lines, "\n") + "\n", planted
}

var (
	// quoteOrNote matches the parts of a snapshot that are no facts.
	quoteOrNote = regexp.MustCompile(`"(?:text|message)":"(?:[^"\\]|\\.)*"`)
	tokenShape  = regexp.MustCompile(`[A-Za-z0-9]{20,}`)
)

func tokensIn(text string) map[string]bool {
	found := map[string]bool{}
	for _, token := range tokenShape.FindAllString(text, -1) {
		found[strings.ToLower(token)] = true
	}
	return found
}

func printed(t *testing.T, command, folder string) string {
	t.Helper()
	var out bytes.Buffer
	if code := Run(t.Context(), append(strings.Fields(command), "--verbose", folder), nil, &out, &out); code == int(exitFailed) {
		t.Fatalf("%s: %.2000s", command, &out)
	}
	return out.String()
}

// checkPlantings fails if a token shows in any output. A bare one may if a reader took it for a name, as it must when
// it stands where a name does.
func checkPlantings(t *testing.T, samples []string, seed uint64, commands ...string) {
	t.Helper()
	random, folder := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	var planted []planting
	for i, sample := range samples {
		text, more := plant(random, sample)
		planted = append(planted, more...)
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("gpu%d.txt", i)), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	outputs := map[string]string{"collect": printed(t, "collect", folder)}
	for _, command := range commands {
		outputs[command] = printed(t, command, folder)
	}
	if quotes := strings.Count(outputs["collect"], `"text":`); quotes < len(samples) {
		t.Fatalf("only %d quotes of %d samples", quotes, len(samples))
	}
	names := tokensIn(quoteOrNote.ReplaceAllString(outputs["collect"], ""))
	for command, output := range outputs {
		shown := tokensIn(output)
		for _, p := range planted {
			token := strings.ToLower(p.token)
			isName := p.bare && names[token]
			if shown[token] && !isName {
				around := regexp.MustCompile(`(?i).{0,70}` + token).FindString(output)
				t.Errorf("seed %d: %s shows the token of %.300q:\n%s", seed, command, p.line, around)
			}
		}
	}
}

func TestAPlantedTokenIsShownNowhere(t *testing.T) {
	samples := readerSamples(t)
	for seed := range uint64(2) {
		checkPlantings(t, samples, seed, "check", "check --format json", "diagnose", "diagnose --format json", "diagnose --format html", "show --format json")
	}
	for seed := range uint64(12) {
		checkPlantings(t, samples, 2+seed)
	}
}

func TestAPlantedTokenIsNotKeptOfPublicSamples(t *testing.T) {
	samples := textsIn(os.DirFS(testenv.Shared(t, "corpus")))
	for seed := range uint64(2) {
		checkPlantings(t, samples, seed)
	}
}
