package manual

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"

	"rocectl/internal/cli"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/rules"
	"rocectl/internal/read/metric"
	"rocectl/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/reference")

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) title(text string) {
	p.line("# %s\n\n<!-- Generated from the code: go test ./test/manual -update -->", text)
}

func TestReferencesAreCurrent(t *testing.T) {
	for name, write := range map[string]func(*page){
		"commands.md": commandsPage, "rules.md": rulesPage, "design.md": designPage, "design.schema.json": schemaPage, "metrics.md": metricsPage,
	} {
		var p page
		write(&p)
		path := filepath.Join(testenv.Root(t), "docs", "reference", name)
		if *update {
			if err := os.WriteFile(path, []byte(p.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if have, err := os.ReadFile(path); err != nil || string(have) != p.String() {
			t.Errorf("%s is out of date (%v): run go test ./test/manual -update", name, err)
		}
	}
}

func commandsPage(p *page) {
	p.title("Commands")
	var describe func(*cobra.Command)
	describe = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if !cmd.IsAvailableCommand() {
				continue
			}
			p.line("\n## %s\n\n%s.\n\n```text\n%s", cmd.CommandPath(), cmd.Short, cmd.UseLine())
			for _, part := range []string{cmd.Long, cmd.Example, cmd.LocalFlags().FlagUsages()} {
				if part != "" {
					p.line("\n%s", strings.TrimRight(part, "\n"))
				}
			}
			p.line("```")
			describe(cmd)
		}
	}
	describe(cli.Root())
}

func rulesPage(p *page) {
	p.title("Rules")
	p.line("\nAn **error** will break or slow RoCE. A **warning** is a risk, or depends on intent that no design states.")
	p.line("Each rule has its usual severity below; [how it judges](../diagnosing.md#how-it-judges) says when a finding has the other.")
	for _, family := range rules.Families {
		p.line("\n## %s", family.Name)
		for _, r := range family.Rules {
			p.line("\n### %s\n\n**%s**: the device %s.\n\n%s", r.ID, r.Severity, r.Summary, r.Doc)
		}
	}
}

func metricsPage(p *page) {
	p.title("Metrics")
	p.line("\nWhat [`serve`](../monitoring.md) exports. Every series also has the label `%s`.", metric.HostLabel)
	p.line("\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|")
	for _, m := range metric.All() {
		p.line("| `%s` | %s | %s | %s |", m.Name, m.Type, strings.Join(m.Labels, ", "), m.Help)
	}
}

func designPage(p *page) {
	p.title("The design file")
	p.line("\n[Commissioning](../commissioning.md) has an example, and [design.schema.json](design.schema.json) is the JSON Schema.")
	p.line("An unknown key is an error, as is a device in two groups. A group's `qos` has the keys of the top one.")
	p.line("\n| Key | Takes | Meaning |\n|---|---|---|")
	root := design.Schema()
	var list func(prefix string, s *jsonschema.Schema)
	list = func(prefix string, s *jsonschema.Schema) {
		if s.Items != nil {
			prefix, s = strings.TrimSuffix(prefix, ".")+"[].", s.Items
		}
		for _, form := range slices.Concat(s.OneOf, s.AnyOf) {
			list(prefix, form)
		}
		if s.Properties == nil {
			return
		}
		for key := s.Properties.Oldest(); key != nil; key = key.Next() {
			p.line("| `%s%s` | %s | %s |", prefix, key.Key, takes(key.Value), key.Value.Description)
			if prefix == "" || key.Key != "qos" {
				list(prefix+key.Key+".", key.Value)
			}
		}
	}
	list("", root)
}

func takes(s *jsonschema.Schema) string {
	var words []string
	for _, value := range s.Enum {
		words = append(words, fmt.Sprintf("`%v`", value))
	}
	for _, form := range slices.Concat(s.OneOf, s.AnyOf) {
		words = append(words, takes(form))
	}
	switch {
	case words != nil:
		return strings.Join(words, ", ")
	case s.Maximum != "":
		return fmt.Sprintf("%s to %s", s.Minimum, s.Maximum)
	}
	return s.Type
}

func schemaPage(p *page) {
	encoder := json.NewEncoder(p)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(design.Schema()); err != nil {
		p.line("%v", err)
	}
}
