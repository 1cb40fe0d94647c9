package roce

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"rocectl/internal/testkit/testenv"
)

func TestHeadroomReproducesTheSN5600Table(t *testing.T) {
	table, err := os.ReadFile(testenv.Shared(t, "corpus", "switch", "sonic", "06-pg-profile-lookup-sn5600.ini"))
	if err != nil {
		t.Fatal(err)
	}
	rows := 0
	for line := range strings.Lines(string(table)) {
		var speed, metres, size, xon, want int
		if _, err := fmt.Sscanf(strings.TrimSpace(line), "%d %dm %d %d %d", &speed, &metres, &size, &xon, &want); err != nil {
			continue
		}
		rows++
		if got, ok := Headroom("spectrum-4", Speed(speed), metres, 9216); !ok || got != Bytes(want) {
			t.Errorf("%d Mb/s over %d m: got %d, %v; want %d", speed, metres, got, ok, want)
		}
	}
	if rows != 24 {
		t.Errorf("checked %d rows, want 24", rows)
	}
}

func TestHeadroomHoldsOnlyWhereItWasChecked(t *testing.T) {
	for _, c := range []struct {
		asic   string
		speed  Speed
		metres int
		mtu    MTU
		want   bool
	}{
		{"spectrum-4", 400 * Gbps, 5, 9216, true},
		{"spectrum-3", 400 * Gbps, 5, 9216, false},
		{"", 400 * Gbps, 5, 9216, false},
		{"spectrum-4", Gbps, 5, 9216, false},
		{"spectrum-4", 400 * Gbps, -1, 9216, false},
		{"spectrum-4", 400 * Gbps, 5, 0, false},
	} {
		if _, ok := Headroom(c.asic, c.speed, c.metres, c.mtu); ok != c.want {
			t.Errorf("%+v: ok is %v", c, ok)
		}
	}
}

func TestASIC(t *testing.T) {
	for model, want := range map[string]string{
		"SN5600": "spectrum-4", "Mellanox-SN5610N-C256S2": "spectrum-4", "x86_64-nvidia_sn5640-r0": "spectrum-5",
		"ACS-MSN4600C": "spectrum-3", "x86_64-mlnx_msn2700-r0": "spectrum", "vx": "", "Force10-S6000": "", "SN56000": "",
	} {
		if got, ok := ASIC(model); got != want || ok != (want != "") {
			t.Errorf("ASIC(%q) = %q, %v; want %q", model, got, ok, want)
		}
	}
}
