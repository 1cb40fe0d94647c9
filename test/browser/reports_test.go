//go:build lab

package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"rocectl/internal/testkit/fakefleet"
	"rocectl/internal/testkit/testenv"
)

const asHTML = "--format=html"

func TestReports(t *testing.T) {
	browser := launch(t)
	evidence := generate(t, fakefleet.Spec{Units: 2, Hosts: 4, Rails: 2, Spines: 2, Load: fakefleet.Heavy, Faults: []fakefleet.Fault{
		{Kind: fakefleet.PauseStorm, Device: "su2-n03", Port: "mlx5_1"}, {Kind: fakefleet.PFCOff, Device: "su1-n02", Port: "mlx5_0"},
	}})
	example := func(name string) string { return filepath.Join(testenv.Root(t), "examples", name) }
	for _, c := range []struct {
		name, drawn, items, word string
		args                     []string
	}{
		{"demo", "#map i.fault", "#findings article", "qos-trust", []string{"demo"}},
		{"check", ".graph .faulty", "#findings article", "pfc-off", []string{"check", evidence}},
		{"diagnose", ".graph .pause", "#findings article", "su1-n02", []string{"diagnose", evidence}},
		{"trace", ".box.fault", "#hops tbody tr", "spine", []string{"trace", "su1-n02:mlx5_0", "su2-n01:mlx5_0", evidence}},
		{"sim", "#waits .box", "#plots tbody tr", "h1", []string{"sim", example("sim/pfc-deadlock.yaml")}},
		{"what-if", ".plot path", "#plots tbody tr", "changed", []string{
			"sim", "-d", example("what-if/fabric.yaml"), "--fault=pcie-degraded", "--seeds=1", "--steps=1", "--bytes=256KiB", "--congestion=none",
		}},
		{"tune", ".scatter .present", "#trials tbody tr", "present", []string{
			"tune", example("sim/tune.yaml"), "--trials=4", "--hold-out=permutation", "--set=jobs.0.bytes=64KiB", "--set=topology.hosts=2",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := open(browser, t, rocectl(t, "", append(c.args, asHTML)...))
			if b.visible(c.drawn) == 0 {
				t.Errorf("nothing matches %s", c.drawn)
			}
			if eval[bool](b, "document.documentElement.scrollWidth > innerWidth") {
				t.Error("the page is wider than the window")
			}
			b.filter(c.items, c.word)
		})
	}
	t.Run("tune plots", func(t *testing.T) { testTunePlots(browser, t) })
	t.Run("keyboard", func(t *testing.T) { testKeyboard(browser, t) })
	t.Run("themes", func(t *testing.T) { testThemes(browser, t) })
	t.Run("policy", func(t *testing.T) { testPolicy(browser, t) })
	t.Run("hostile name", func(t *testing.T) { testHostileName(browser, t, evidence) })
	t.Run("2048 hosts", func(t *testing.T) { testLargestFleet(browser, t) })
}

// testTunePlots measures the drawings. Marking starts far too early here, so the winner queues more and ends sooner.
func testTunePlots(browser context.Context, t *testing.T) {
	const scenario = `version: 1
topology: {kind: star, hosts: 3, speed: 400G}
switch: {ecn: {min: 5KB, max: 20KB}}
jobs: [{kind: incast, bytes: 2MiB}]`
	b := open(browser, t, rocectl(t, scenario, "tune", "-", "--trials=32", asHTML))
	for _, text := range []string{"QUEUE, 0 to ", "RATE, 0 to 400 Gb/s", "PAUSED, 0 to 100%", "held out"} {
		b.expect("#plots", text)
	}
	if rows, plots := b.visible("#plots tbody tr"), b.visible("#plots .plot path"); rows < 4 || plots != 3*rows {
		t.Errorf("%d rows have %d plots", rows, plots)
	}
	type box struct{ Width, Height float64 }
	queue := func(row int, settings string) box {
		selector := fmt.Sprintf("#plots tbody tr:nth-child(%d)", row)
		b.expect(selector, "sw1:swp1 to h1")
		b.expect(selector, settings)
		return eval[box](b, fmt.Sprintf("(({width, height}) => ({width, height}))(document.querySelector(%q).getBBox())", selector+" .plot path"))
	}
	if present, winner := queue(1, "present"), queue(2, "winner"); present.Width != 1000 || winner.Width >= present.Width || winner.Height <= present.Height {
		t.Errorf("the queue is drawn %+v with the present settings, and %+v with the winner", present, winner)
	}
}

func testKeyboard(browser context.Context, t *testing.T) {
	b := open(browser, t, rocectl(t, "", "demo", asHTML))
	eval[bool](b, "navigator.clipboard.writeText = async text => { window.copied = text }, true")
	b.focus("#causes .code button")
	b.press(kb.Enter)
	var answer struct {
		Causes []struct{ Fix []struct{ Command string } }
	}
	if err := json.Unmarshal([]byte(rocectl(t, "", "demo", "--format=json")), &answer); err != nil {
		t.Fatal(err)
	}
	if got, want := eval[string](b, "window.copied"), answer.Causes[0].Fix[0].Command; got == "" || got != want {
		t.Errorf("copied %q, want %q", got, want)
	}

	b.focus("#layer")
	b.press(kb.ArrowDown)
	b.expect("#scale", "unknown")
	if n := b.visible(`#map i[data-level="4"]`); n == 0 {
		t.Error("no NIC is at the top of the scale")
	}
	b.expect("#chosen", "su3-n17:mlx5_0")
	b.press(kb.Tab + kb.ArrowUp + kb.ArrowUp + kb.ArrowRight)
	b.expect("#chosen", "su3-n15:mlx5_1")
	b.press("n")
	b.expect("#chosen", "su3-n17:mlx5_0  fault")
	b.press(kb.Enter)
	if got := eval[string](b, "document.activeElement.value"); got != "su3-n17" {
		t.Errorf("the filter holds %q", got)
	}
}

func testThemes(browser context.Context, t *testing.T) {
	b := open(browser, t, rocectl(t, "", "demo", asHTML))
	b.focus("#theme")
	for scheme, dark := range map[string]bool{"light": false, "dark": true} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		for _, want := range []bool{dark, !dark} {
			if got := eval[bool](b, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`); got != want {
				t.Errorf("with a %s system, the page is dark: %t, want %t", scheme, got, want)
			}
			b.press(kb.Enter)
		}
	}
}

// testPolicy shows that markup which got past the escaping would do nothing, and that these tests would notice it.
func testPolicy(browser context.Context, t *testing.T) {
	page := strings.Replace(rocectl(t, "", "demo", asHTML), "<main>", `<main><script>window.ran = true</script><img src="other.png">`, 1)
	b := open(browser, t, page)
	if eval[bool](b, "window.ran === true") {
		t.Error("a foreign script ran")
	}
	heard := b.heard()
	for _, want := range []string{"request: ", "script-src", "img-src"} {
		if !slices.ContainsFunc(heard, func(complaint string) bool { return strings.Contains(complaint, want) }) {
			t.Errorf("no complaint has %q: %q", want, heard)
		}
	}
}

func testHostileName(browser context.Context, t *testing.T, evidence string) {
	const name = `<script>throw-x</script><img/src=x>`
	snapshot := strings.ReplaceAll(rocectl(t, "", "collect", evidence), "su2-n03", name)
	b := open(browser, t, rocectl(t, snapshot, "diagnose", "-", asHTML))
	b.expect("#causes", name)
	b.expect("#chosen", name)
	if n := eval[int](b, `document.querySelectorAll("script, img").length`); n != 1 {
		t.Errorf("the page has %d scripts and images, want its own script alone", n)
	}
}

func testLargestFleet(browser context.Context, t *testing.T) {
	spec := fakefleet.Reference(64)
	spec.Brief, spec.Faults = true, []fakefleet.Fault{{Kind: fakefleet.Unmarked, Device: "su37-n17", Port: "mlx5_5"}}
	page := rocectl(t, "", "diagnose", generate(t, spec), asHTML)
	if t.Logf("the page has %d bytes", len(page)); len(page) > 3<<20 {
		t.Error("the page is over 3 MiB")
	}
	b := open(browser, t, page)
	if cells, faults, rings := b.visible("#map i"), b.visible("#map i.fault"), b.visible(".host.odd-fault"); cells != 16384 || faults != 1 || rings != 1 {
		t.Errorf("the map has %d NICs, %d faults and %d rings; want 16384, 1 and 1", cells, faults, rings)
	}
	if !eval[bool](b, `document.getElementById("map").offsetHeight < 600`) {
		t.Error("the map does not fit a screen")
	}
	b.focus("#map")
	b.press(kb.ArrowRight)
	b.expect("#chosen", "su37-n18:mlx5_5")
	b.press("n")
	b.expect("#chosen", "su37-n17:mlx5_5  fault")
	b.filter("#findings article", "qos-trust")
}
